from eckart._cli.main import run

run()
