from ntsg.cli import main

main()
