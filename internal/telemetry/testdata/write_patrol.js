// Usage: node write_patrol.js FILE COMPRESSION SECONDS IMAGE_BYTES
// Writes the bag of a simulated robot that drives toward a wall, turns, and loses its lidar for a second.
import { parse } from "@foxglove/rosmsg";
import { MessageWriter } from "@foxglove/rosmsg2-serialization";
import { createRandom, joinDefinitions, writeBag } from "./bag_writer.js";

const [path, compression, secondsText, imageBytesText] = process.argv.slice(2);
const startTime = BigInt(Date.UTC(2027, 0, 5, 10)) * 1_000_000n;
const stepMilliseconds = 20;
const cycleSeconds = 12;
const beamCount = 360;
const imageWidth = 640;

const header = { "std_msgs/Header": "builtin_interfaces/Time stamp\nstring frame_id", "builtin_interfaces/Time": "int32 sec\nuint32 nanosec" };
/** @type {(type: string, names: string) => string} */
const declareFields = (type, names) => names.split(" ").map((name) => `${type} ${name}`).join("\n");
const definitions = {
  "sensor_msgs/msg/LaserScan": joinDefinitions(
    `std_msgs/Header header\n${declareFields("float32", "angle_min angle_max angle_increment time_increment scan_time range_min range_max")}\n` +
      declareFields("float32[]", "ranges intensities"),
    header,
  ),
  "nav_msgs/msg/Odometry": joinDefinitions(
    "std_msgs/Header header\nstring child_frame_id\ngeometry_msgs/PoseWithCovariance pose\ngeometry_msgs/TwistWithCovariance twist",
    {
      ...header,
      "geometry_msgs/PoseWithCovariance": "Pose pose\nfloat64[36] covariance",
      "geometry_msgs/Pose": "Point position\nQuaternion orientation",
      "geometry_msgs/Point": declareFields("float64", "x y z"),
      "geometry_msgs/Quaternion": "float64 x 0\nfloat64 y 0\nfloat64 z 0\nfloat64 w 1",
      "geometry_msgs/TwistWithCovariance": "Twist twist\nfloat64[36] covariance",
      "geometry_msgs/Twist": declareFields("Vector3", "linear angular"),
      "geometry_msgs/Vector3": declareFields("float64", "x y z"),
    },
  ),
  "sensor_msgs/msg/BatteryState": joinDefinitions(
    [
      "uint8 POWER_SUPPLY_STATUS_DISCHARGING = 2\nstd_msgs/Header header",
      declareFields("float32", "voltage temperature current charge capacity design_capacity percentage"),
      declareFields("uint8", "power_supply_status power_supply_health power_supply_technology"),
      "bool present",
      declareFields("float32[]", "cell_voltage cell_temperature"),
      declareFields("string", "location serial_number"),
    ].join("\n"),
    header,
  ),
  "sensor_msgs/msg/Image": joinDefinitions(
    "std_msgs/Header header\nuint32 height\nuint32 width\nstring encoding\nuint8 is_bigendian\nuint32 step\nuint8[] data",
    header,
  ),
};

const random = createRandom(1);
// The pixels are a gradient with three bits of noise.
const pixels = Uint8Array.from({ length: Number(imageBytesText) }, (_, i) => (i % imageWidth) / 3 + random() * 8);

await writeBag(path, compression, 768 << 10, async (addTopic) => {
  /** @type {(topic: string, typeName: keyof typeof definitions) => Promise<(logTime: bigint, message: object) => Promise<void>>} */
  const addPublisher = async (topic, typeName) => {
    const writeMessage = await addTopic(topic, typeName, definitions[typeName]);
    const encoder = new MessageWriter(parse(definitions[typeName], { ros2: true }));
    return (logTime, message) => {
      const stamp = { sec: Number(logTime / 1_000_000_000n), nanosec: Number(logTime % 1_000_000_000n) };
      return writeMessage(logTime, encoder.writeMessage({ header: { stamp, frame_id: "base_link" }, ...message }));
    };
  };
  const publishScan = await addPublisher("/scan", "sensor_msgs/msg/LaserScan");
  const publishOdometry = await addPublisher("/odom", "nav_msgs/msg/Odometry");
  const publishBattery = await addPublisher("/battery_state", "sensor_msgs/msg/BatteryState");
  const publishImage = pixels.length > 0 ? await addPublisher("/camera/image_raw", "sensor_msgs/msg/Image") : undefined;
  for (let step = 0; step * stepMilliseconds <= Number(secondsText) * 1000; step++) {
    const logTime = startTime + BigInt(step * stepMilliseconds) * 1_000_000n;
    const seconds = ((step * stepMilliseconds) / 1000) % cycleSeconds;
    const isDriving = seconds < 7;
    const x = 0.5 * Math.min(seconds, 7);
    const yaw = 0.4 * Math.max(seconds - 7, 0);
    await publishOdometry(logTime, {
      child_frame_id: "base_link",
      pose: { pose: { position: { x }, orientation: { z: Math.sin(yaw / 2), w: Math.cos(yaw / 2) } }, covariance: new Float64Array(36) },
      twist: { twist: { linear: { x: isDriving ? 0.5 : 0 }, angular: { z: isDriving ? 0 : 0.4 } }, covariance: new Float64Array(36) },
    });
    if (step % 5 === 0 && !(seconds >= 3 && seconds < 4)) {
      // The wall is at x = 4. A beam that does not reach it within 12 m is infinite, and one beam is invalid.
      const ranges = Float32Array.from({ length: beamCount }, (_, beam) => {
        const distance = (4 - x) / Math.cos(yaw + ((beam - 180) * Math.PI) / 180);
        return distance > 0 && distance <= 12 ? Math.round(distance * 100) / 100 : Infinity;
      }).fill(NaN, 7, 8);
      const angles = { angle_min: -Math.PI, angle_max: Math.PI - Math.PI / 180, angle_increment: Math.PI / 180 };
      await publishScan(logTime, { ...angles, scan_time: 0.1, range_min: 0.1, range_max: 12, ranges });
    }
    if (step % 50 === 0) {
      const unmeasured = { temperature: NaN, charge: NaN, capacity: NaN, design_capacity: NaN };
      const percentage = 0.29 - Math.min(step / 50, 11) / 100;
      await publishBattery(logTime, { ...unmeasured, voltage: 22 + 4 * percentage, current: -1.5, percentage, power_supply_status: 2, present: true });
    }
    if (step % 2 === 0) {
      await publishImage?.(logTime, { height: pixels.length / imageWidth, width: imageWidth, encoding: "mono8", step: imageWidth, data: pixels });
    }
  }
});
