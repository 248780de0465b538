from pathlib import Path

scope = {}
exec(Path("fibonacci.py").read_text(), scope)
assert [scope["fibonacci"](n) for n in range(7)] == [0, 1, 1, 2, 3, 5, 8], "wrong numbers"
Path("coverage.txt").write_text("fibonacci.py: 7 of 7 cases\n")
print("1 passed")
