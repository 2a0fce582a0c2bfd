"""The reader of Cassandra's .POMDP format and the MADP toolbox's .dpomdp format."""
