#!/bin/sh
# A simulated courier with a parcel, which reports ten times a second. Usage: robot.sh NAME [PORT]
name=${1:-r1}
port=${2:-1883}

# The battery is a held fact, which a robot still repeats: it becomes unknown after a silence or an unreadable message.
while mosquitto_pub -p "$port" -t "robots/$name/battery" -m 80; do sleep 1; done &
trap 'kill $! 2>/dev/null' EXIT
trap exit INT TERM

seq=0
while :; do
	seq=$((seq + 1))
	echo "{\"seq\":$seq,\"gripper\":{\"closed\":true},\"zone\":\"floor\",\"lidar\":{\"nearest_person\":4.2},\"parcels\":[]}" || exit
	sleep 0.1
done | mosquitto_pub -p "$port" -t "robots/$name/state" -l
