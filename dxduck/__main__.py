from dxduck.cli import main

main()
