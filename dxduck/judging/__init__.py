"""The judges that rule on listed texts: built-in rules, a model on a server, and people."""
