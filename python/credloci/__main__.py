"""The entry point of `python -m credloci`."""

from credloci.cli import main

if __name__ == "__main__":
    main()
