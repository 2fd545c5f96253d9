"""Every option, declared once: its type, default and help.

A method takes its options as `**options: Unpack[...]`, so editors and mypy know them. The command
line makes its flags from the same declaration, and a manifest's keys are the method's keywords.
"""
