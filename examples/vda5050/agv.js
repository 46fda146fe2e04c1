// The virtual AGV of vda-5050-lib, with a small battery.
// Usage: node agv.js [BROKER_URL] [SERIAL_NUMBER] [TIME_LAPSE]
const { AgvController, VirtualAgvAdapter } = require("vda-5050-lib");

const [brokerUrl = "mqtt://127.0.0.1:1883", serialNumber = "agv1", timeLapse = "2"] = process.argv.slice(2);

// Prints a line of JSON whenever the summary of the state changes.
class LoggingAgvController extends AgvController {
  /** @type {string | undefined} */
  lastSummary;

  onStateChanged() {
    const state = this.currentState;
    const summary = {
      node: state.lastNodeId,
      driving: state.driving,
      paused: !!state.paused,
      loaded: state.loads?.length > 0,
      charging: state.batteryState.charging,
      errors: state.errors.filter((e) => e.errorType !== "instantActionError").map((e) => e.errorDescription),
    };
    if (JSON.stringify(summary) !== this.lastSummary) {
      this.lastSummary = JSON.stringify(summary);
      console.log(JSON.stringify({ ...summary, battery: Math.round(state.batteryState.batteryCharge) }));
    }
  }
}

const agv = new LoggingAgvController(
  { manufacturer: "example", serialNumber },
  { interfaceName: "uagv", vdaVersion: "2.0.0", transport: { brokerUrl } },
  { agvAdapterType: VirtualAgvAdapter },
  { timeLapse: Number(timeLapse), tickRate: 20, initialBatteryCharge: 45, batteryMaxReach: 200, fullBatteryChargeTime: 0.005 },
);

agv.start().catch((error) => {
  console.error(`cannot reach the broker at ${brokerUrl}: ${error}`);
  process.exit(1);
});
