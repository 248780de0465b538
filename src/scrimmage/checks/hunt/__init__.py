"""What the rules in `checks/rules/hunt.py` judge by. Each failure has a severity and a cause."""
