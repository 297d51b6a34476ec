"""What a config asks for, set against what is stored. Nothing here writes."""
