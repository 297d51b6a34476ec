"""The results folder: where each file lives, how it is written safely, and its format."""
