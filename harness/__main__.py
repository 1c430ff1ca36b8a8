from resizecheck.cli import main

main()
