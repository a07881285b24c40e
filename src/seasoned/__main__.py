from seasoned.cli import main

main(prog_name="seasoned")
