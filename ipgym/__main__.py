from ipgym.cli import main

main()
