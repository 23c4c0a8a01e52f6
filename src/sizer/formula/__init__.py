"""The formula language: its parser, its tree, and the scope that works values out. It knows no profile."""
