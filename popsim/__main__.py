from popsim.cli import main

main()
