"""Pools of hosts: whether they have room, which to buy, and their results."""
