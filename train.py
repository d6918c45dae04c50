"""Train a policy: the same as `ipgym train`. Try `python train.py --help`."""

import sys

from ipgym.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
