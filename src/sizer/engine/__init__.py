"""The sizing arithmetic. A problem has cases, each case's rules set bounds, and a judge compares a fleet with them."""
