"""The tables and figures of the cue study, of late fusion and of an audit."""
