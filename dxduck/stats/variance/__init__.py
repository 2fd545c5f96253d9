"""How an estimate varies under a design, with readers or an audit, and its bounds."""
