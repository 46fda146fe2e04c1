// Several virtual AGVs of vda-5050-lib, named agv1, agv2 and so on, whose batteries do not run down.
// Usage: node fleet.js BROKER_URL TIME_LAPSE X,Y...
const { AgvController, VirtualAgvAdapter } = require("vda-5050-lib");

const [brokerUrl, timeLapse, ...positions] = process.argv.slice(2);

for (const [index, position] of positions.entries()) {
  const [x, y] = position.split(",").map(Number);
  const agv = new AgvController(
    { manufacturer: "example", serialNumber: `agv${index + 1}` },
    { interfaceName: "uagv", vdaVersion: "2.0.0", transport: { brokerUrl } },
    { agvAdapterType: VirtualAgvAdapter },
    { timeLapse: Number(timeLapse), tickRate: 40, batteryMaxReach: 1e9, initialPosition: { mapId: "local", x, y, theta: 0, lastNodeId: "0" } },
  );
  agv.start().catch((error) => {
    console.error(`cannot reach the broker at ${brokerUrl}: ${error}`);
    process.exit(1);
  });
}
