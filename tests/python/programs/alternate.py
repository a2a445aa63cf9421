"""Alternates between three kinds of work, about every millisecond, and prints its own timers.

usage: alternate.py CPU_SECONDS
"""
# flake8: noqa: E701
import json
import random
import sys
import zlib
from time import thread_time

DATA = bytes(range(256)) * 400


def about(count):
    """A program whose rounds vary by less than a period can fall into step with the clock."""
    return range(int(2 * count * random.random()))


def two_loops():
    first, second = about(15000), about(5000)
    start = thread_time()
    for i in first: i * i  # first loop
    middle = thread_time()
    for i in second: i * i  # second loop
    spent["first loop"] += middle - start
    spent["second loop"] += thread_time() - middle


def tiny(x):
    return x + 1


def many_calls():
    for i in about(8000):
        tiny(i)


def compress():
    zlib.compress(DATA)


spent = dict.fromkeys(["two_loops", "many_calls", "compress", "first loop", "second loop"], 0.0)
while thread_time() < float(sys.argv[1]):
    for function in two_loops, many_calls, compress:
        before = thread_time()
        function()
        spent[function.__name__] += thread_time() - before
print(json.dumps({name: 100 * time / thread_time() for name, time in spent.items()}))
