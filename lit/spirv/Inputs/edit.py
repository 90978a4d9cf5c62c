"""Copies a SPIR-V file with some damage."""
import argparse
import array
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source", type=Path)
parser.add_argument("copy", type=Path)
parser.add_argument("--keep", type=int, help="the bytes to keep; negative counts from the end")
parser.add_argument("--set", type=lambda text: int(text, 0), nargs=2, metavar=("WORD", "VALUE"))
parser.add_argument("--swap", action="store_true", help="change the byte order")
arguments = parser.parse_args()

words = array.array("I", arguments.source.read_bytes())
if arguments.set:
    words[arguments.set[0]] = arguments.set[1]
if arguments.swap:
    words.byteswap()
arguments.copy.write_bytes(words.tobytes()[: arguments.keep])
