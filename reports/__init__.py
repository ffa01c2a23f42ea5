"""Tables and figures, made from recorded results."""
