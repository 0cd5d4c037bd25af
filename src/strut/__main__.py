from strut.cli import main

# The workers of a local cluster import this module again.
if __name__ == "__main__":
    main()
