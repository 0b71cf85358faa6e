#!/bin/sh
# udhcpc's script. The lab's networks have no way out, so there is no route to add.
case $1 in
  deconfig) ip link set "$interface" up ;;
  bound) ip address add "$ip/$mask" dev "$interface" ;;
esac
