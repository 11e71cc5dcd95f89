"""`python -m symmle` is the symmle command."""

from symmle.cli import main

if __name__ == "__main__":
    main(prog_name="symmle")
