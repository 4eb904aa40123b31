from tsbench.app.cli import main

main()
