"""`replay`: a stored run, made again."""
