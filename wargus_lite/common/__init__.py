"""What the environments share: checks, random numbers, compiling, files and windows."""
