from sonant_menubar.cli import main

main()
