from scrimmage.cli import program

program()
