# Written when nginx's handshakes had no column for 24 vCPU.
name: seven-columns
extends: nginx
sources: {lab: {title: Our lab}}
figures:
  handshakes: {per: node, values: [100, 200, 400, 800, 1600, 3000, 3200]}
