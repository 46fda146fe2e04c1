// Draws the debug shapes, with pan, zoom and layers.
import { summary } from "./data.js";
import { describeElement, getById, prepareCanvas, preventFling, updateChildren } from "./dom.js";

/**
 * @typedef {import("./data.js").Shape} DebugShape
 * @typedef {{x: number, y: number}} Vector
 */

const ZOOM_STEP = 1.5;
const MAX_ZOOM = 1e4;
const POINT_RADIUS = 3.5;
const LABEL_OFFSET = 13;
const LABEL_HEIGHT = 18;
/** A label is raised above those that it would cover, among this many earlier ones. */
const MAX_AVOIDED_LABELS = 64;
const mapCanvas = /** @type {HTMLCanvasElement} */ (getById("map"));

/** The centre is in world coordinates, and the scales in CSS pixels per world unit. Until it is moved, the view fits the track's extent. */
const view = { centre: { x: 0, y: 0 }, scale: 1, fitScale: 1, isMoved: false };
/** @type {Set<string>} */
const hiddenLayers = new Set();
/** @type {Map<number, Vector>} */
const pointerPositions = new Map();
/** @type {{track?: import("./data.js").Track, shapes: DebugShape[], background?: import("./data.js").Background}} */
let mapContent = { shapes: [] };

/** Returns the factor from the world's y to the screen's. @type {() => number} */
const getYSign = () => (mapContent.background?.y_down ? 1 : -1);

/** @type {(x: number, y: number) => Vector} */
const projectPoint = (x, y) => ({
  x: mapCanvas.clientWidth / 2 + (x - view.centre.x) * view.scale,
  y: mapCanvas.clientHeight / 2 + (y - view.centre.y) * view.scale * getYSign(),
});

/** Scales the view by factor, and moves what was at from to to. Both are offsets from the canvas's centre. @type {(from: Vector, to: Vector, factor: number) => void} */
function transformView(from, to, factor) {
  const scale = Math.min(Math.max(view.scale * factor, view.fitScale / MAX_ZOOM), view.fitScale * MAX_ZOOM);
  view.centre = { x: view.centre.x + from.x / view.scale - to.x / scale, y: view.centre.y + (from.y / view.scale - to.y / scale) * getYSign() };
  view.scale = scale;
  view.isMoved = true;
  drawMap();
}

/** Draws the geometry of shape, and returns the centre of its label. @type {(context: CanvasRenderingContext2D, shape: DebugShape) => Vector} */
function drawShape(context, shape) {
  const numbers = shape.point ?? shape.line ?? shape.circle ?? shape.polygon ?? shape.at ?? [0, 0];
  const points = [];
  for (let i = 0; i + 1 < numbers.length; i += 2) points.push(projectPoint(numbers[i], numbers[i + 1]));
  if (shape.at) return points[0];
  const radius = shape.circle ? Math.max(numbers[2] * view.scale, 1) : shape.point ? POINT_RADIUS : 0;
  context.beginPath();
  if (radius) context.arc(points[0].x, points[0].y, radius, 0, 2 * Math.PI);
  else for (const point of points) context.lineTo(point.x, point.y);
  if (shape.polygon) context.closePath();
  if (shape.point || (shape.fill && !shape.line)) {
    context.globalAlpha = shape.point ? 1 : summary.ShapeFillOpacity;
    context.fill("evenodd");
    context.globalAlpha = 1;
  }
  if (!shape.point) context.stroke();
  if (shape.line) {
    const [before, after] = [points[Math.floor((points.length - 1) / 2)], points[Math.floor(points.length / 2)]];
    return { x: (before.x + after.x) / 2, y: (before.y + after.y) / 2 - LABEL_OFFSET };
  }
  const bounds = points.reduce((b, { x, y }) => [Math.min(b[0], x), Math.max(b[1], x), Math.min(b[2], y)], [Infinity, -Infinity, Infinity]);
  return { x: (bounds[0] + bounds[1]) / 2, y: bounds[2] - radius - LABEL_OFFSET };
}

/** @type {(context: CanvasRenderingContext2D, shapes: DebugShape[], defaultColour: string) => void} */
function drawShapes(context, shapes, defaultColour) {
  const labels = [];
  for (const shape of shapes.filter(({ layer = "" }) => !hiddenLayers.has(layer))) {
    const colour = shape.color ?? defaultColour;
    context.fillStyle = colour;
    context.strokeStyle = colour;
    const centre = drawShape(context, shape);
    if (shape.label) labels.push({ ...centre, text: shape.label, colour });
  }
  /** @type {(Vector & {width: number})[]} */
  const drawnLabels = [];
  for (const label of labels) {
    const { x, text, colour } = label;
    const width = context.measureText(text).width + 10;
    const y = drawnLabels.reduce((y, other) => (Math.abs(x - other.x) < (width + other.width) / 2 && Math.abs(y - other.y) < LABEL_HEIGHT ? other.y - LABEL_HEIGHT : y), label.y);
    if (drawnLabels.length < MAX_AVOIDED_LABELS) drawnLabels.push({ x, y, width });
    context.fillStyle = `${summary.Colours.background}c0`;
    context.beginPath();
    context.roundRect(x - width / 2, y - LABEL_HEIGHT / 2, width, LABEL_HEIGHT, 4);
    context.fill();
    // The second pass lightens the text, so that a dark colour is legible.
    for (const style of [colour, `${summary.Colours.foreground}73`]) {
      context.fillStyle = style;
      context.fillText(text, x, y + 1);
    }
  }
}

/** @type {() => void} */
function drawMap() {
  const { track, shapes, background } = mapContent;
  if (!track?.Extent || mapCanvas.clientWidth === 0) return;
  const [low, high] = track.Extent;
  const size = { x: high.X - low.X, y: high.Y - low.Y };
  view.fitScale = size.x + size.y > 0 ? Math.min(Math.max(mapCanvas.clientWidth - 40, 1) / size.x, Math.max(mapCanvas.clientHeight - 90, 1) / size.y) : 100;
  if (!view.isMoved) {
    view.centre = { x: low.X + size.x / 2, y: low.Y + size.y / 2 };
    view.scale = view.fitScale;
  }
  const context = prepareCanvas(mapCanvas, "12px");
  context.lineWidth = 1.5;
  context.lineJoin = "round";
  context.lineCap = "round";
  drawShapes(context, background?.shapes ?? [], summary.Colours.muted);
  drawShapes(context, shapes, summary.Colours.accent);
  getById("zoom-fit").ariaPressed = String(!view.isMoved);
  updateChildren(
    getById("layers"),
    (track.Layers ?? []).map((layer) => describeElement("button", { "data-layer": layer, "aria-pressed": String(!hiddenLayers.has(layer)) }, layer || summary.DefaultLayerName, layer)),
  );
}

/** @type {(track: import("./data.js").Track, content: import("./data.js").TickContent) => void} */
export function showShapes(track, { shapes, background }) {
  mapContent = { track, shapes, background };
  drawMap();
}

/** @type {(event: MouseEvent) => Vector} */
function findOffset(event) {
  const bounds = mapCanvas.getBoundingClientRect();
  return { x: event.clientX - bounds.left - bounds.width / 2, y: event.clientY - bounds.top - bounds.height / 2 };
}

/** Returns the midpoint of the first two pressed pointers, and the distance between them, or 0 for one pointer. @type {() => Vector & {distance: number}} */
function measurePointers() {
  const [a, b = a] = pointerPositions.values();
  return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, distance: Math.hypot(a.x - b.x, a.y - b.y) };
}

/** @type {() => void} */
export function createMap() {
  const origin = { x: 0, y: 0 };
  preventFling(mapCanvas);
  mapCanvas.addEventListener("pointerdown", (event) => {
    mapCanvas.setPointerCapture(event.pointerId);
    pointerPositions.set(event.pointerId, findOffset(event));
  });
  mapCanvas.addEventListener("pointermove", (event) => {
    if (!pointerPositions.has(event.pointerId)) return;
    const before = measurePointers();
    pointerPositions.set(event.pointerId, findOffset(event));
    const after = measurePointers();
    transformView(before, after, before.distance && after.distance ? after.distance / before.distance : 1);
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) mapCanvas.addEventListener(type, (event) => pointerPositions.delete(event.pointerId));
  mapCanvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      transformView(findOffset(event), findOffset(event), Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)));
    },
    { passive: false },
  );
  getById("zoom-in").addEventListener("click", () => transformView(origin, origin, ZOOM_STEP));
  getById("zoom-out").addEventListener("click", () => transformView(origin, origin, 1 / ZOOM_STEP));
  getById("zoom-fit").addEventListener("click", () => {
    view.isMoved = false;
    drawMap();
  });
  getById("layers").addEventListener("click", (event) => {
    const layer = /** @type {HTMLElement} */ (event.target).dataset.layer;
    if (layer !== undefined && !hiddenLayers.delete(layer)) hiddenLayers.add(layer);
    drawMap();
  });
  new ResizeObserver(drawMap).observe(mapCanvas);
}
