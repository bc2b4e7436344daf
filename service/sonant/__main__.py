from sonant.cli import main

main()
