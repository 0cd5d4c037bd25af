from strut.cli import main

main()
