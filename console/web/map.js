// The map of the robots whose positions are known.
import { getElement } from "./dom.js";
import { addRenderer, getFilterName, listFilteredRobots, selectRobot, state, updateState } from "./state.js";

/** @import { Floor, Robot } from "./types.d.ts" */

const MARGIN = 14;
const MAX_ZOOM = 32;
const HIT_RADIUS = 22;
const DRAG_THRESHOLD = 6;
const MAX_LABELS = 12;
const MIN_GRID_SPACING = 44;
const EMPTY_EXTENT = { minX: Infinity, minY: Infinity, maxX: -Infinity, maxY: -Infinity };

const section = getElement("#map");
const canvas = getElement("#map canvas", HTMLCanvasElement);
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** The offsets are in CSS pixels from the centre of the canvas. */
const camera = { zoom: 1, offsetX: 0, offsetY: 0 };
/** The extent of every position since "Fit". It only grows, so the map does not rescale as robots move. */
const extent = { ...EMPTY_EXTENT };
/** @type {{ robot: Robot, x: number, y: number }[]} */
let markers = [];
/** @type {{ x: number, y: number, hasMoved: boolean } | undefined} */
let drag;

/** Returns the scale in pixels per unit, and the function from a position to canvas coordinates. */
function computeProjection() {
  const { floor } = state.session;
  for (const [x, y] of floor ? [[0, 0], [floor.width, floor.height]] : state.positions.values()) {
    extent.minX = Math.min(extent.minX, x);
    extent.minY = Math.min(extent.minY, y);
    extent.maxX = Math.max(extent.maxX, x);
    extent.maxY = Math.max(extent.maxY, y);
  }
  const { clientWidth, clientHeight } = canvas;
  const margin = floor ? MARGIN : 3 * MARGIN;
  const scaleX = (clientWidth - 2 * margin) / Math.max(extent.maxX - extent.minX, 1);
  const scaleY = (clientHeight - 2 * margin) / Math.max(extent.maxY - extent.minY, 1);
  const scale = camera.zoom * Math.min(scaleX, scaleY);
  const directionY = floor ? 1 : -1;
  const projectPoint = (/** @type {number[]} */ [x, y]) => ({
    x: clientWidth / 2 + camera.offsetX + (x - (extent.minX + extent.maxX) / 2) * scale,
    y: clientHeight / 2 + camera.offsetY + (y - (extent.minY + extent.maxY) / 2) * scale * directionY,
  });
  return { scale, projectPoint };
}

/**
 * @param {Floor} floor
 * @param {ReturnType<typeof computeProjection>} projection
 * @param {(name: string) => string} getColour
 */
function drawFloor(floor, { scale, projectPoint }, getColour) {
  const addRectangle = (/** @type {number[]} */ area) => {
    const { x, y } = projectPoint(area);
    context.rect(x, y, area[2] * scale, area[3] * scale);
  };
  context.beginPath();
  floor.walls.forEach(addRectangle);
  context.fillStyle = getColour("border");
  context.fill();
  context.beginPath();
  floor.zones.forEach((zone) => addRectangle(zone.area));
  context.strokeStyle = getColour("muted");
  context.lineWidth = 0.5;
  context.setLineDash([3, 4]);
  context.stroke();
  context.setLineDash([]);
  for (const { name, area } of floor.zones) {
    const { x, y } = projectPoint(area);
    drawLabel(name, x + 4, y + 9, getColour("muted"), getColour("card"));
  }
}

/**
 * Draws lines at round coordinates, for a map that has no floor plan.
 * @param {ReturnType<typeof computeProjection>} projection
 * @param {(name: string) => string} getColour
 */
function drawGrid({ scale, projectPoint }, getColour) {
  const { clientWidth, clientHeight } = canvas;
  const magnitude = 10 ** Math.floor(Math.log10(MIN_GRID_SPACING / scale));
  const step = magnitude * ([1, 2, 5].find((factor) => factor * magnitude * scale >= MIN_GRID_SPACING) ?? 10);
  const spacing = step * scale;
  const origin = projectPoint([0, 0]);
  const formatCoordinate = (/** @type {number} */ offset) => String(Number((Math.round(offset / spacing) * step).toPrecision(12)));
  const listLines = (/** @type {number} */ start, /** @type {number} */ size) =>
    Array.from({ length: size / MIN_GRID_SPACING + 2 }, (_, index) => Math.round((start % spacing) + index * spacing));
  for (const x of listLines(origin.x, clientWidth)) {
    context.fillStyle = getColour("raised");
    context.fillRect(x, 0, 1, clientHeight);
    drawLabel(formatCoordinate(x - origin.x), x + 4, 10, getColour("muted"), getColour("card"));
  }
  for (const y of listLines(origin.y, clientHeight).filter((line) => line > MIN_GRID_SPACING)) {
    context.fillStyle = getColour("raised");
    context.fillRect(0, y, clientWidth, 1);
    drawLabel(formatCoordinate(origin.y - y), 6, y - 7, getColour("muted"), getColour("card"));
  }
}

/**
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {string} colour
 * @param {string} outlineColour
 */
function drawLabel(text, x, y, colour, outlineColour) {
  context.lineWidth = 3;
  context.strokeStyle = outlineColour;
  context.strokeText(text, x, y);
  context.fillStyle = colour;
  context.fillText(text, x, y);
}

/**
 * Draws a diamond for a robot that needs attention, a square for a halted one and a disc for any other.
 * @param {typeof markers[number]} marker
 * @param {number} radius
 */
function drawMarker({ robot, x, y }, radius) {
  const filterName = getFilterName(robot);
  context.beginPath();
  if (filterName === "attention") {
    [[0, -1], [1, 0], [0, 1], [-1, 0]].forEach(([dx, dy]) => context.lineTo(x + dx * radius * 1.5, y + dy * radius * 1.5));
  } else if (filterName === "held") {
    context.rect(x - radius, y - radius, 2 * radius, 2 * radius);
  } else {
    context.arc(x, y, radius, 0, 2 * Math.PI);
  }
  context.fill();
}

function renderMap() {
  section.hidden = state.positions.size === 0;
  if (canvas.clientWidth === 0) {
    return;
  }
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) {
    Object.assign(canvas, { width, height });
  }
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  /** @type {Record<string, string>} */
  const colours = {};
  const getColour = (/** @type {string} */ name) => (colours[name] ??= style.getPropertyValue(`--${name}`));
  Object.assign(context, { font: `11px ${style.fontFamily}`, textBaseline: "middle", lineJoin: "round" });

  const projection = computeProjection();
  if (state.session.floor) {
    drawFloor(state.session.floor, projection, getColour);
  } else {
    drawGrid(projection, getColour);
  }
  // In reverse, so that the robots that need attention are drawn on top.
  markers = listFilteredRobots().reverse().flatMap((robot) => {
    const position = state.positions.get(robot.name);
    return position ? [{ robot, ...projection.projectPoint(position) }] : [];
  });
  const radius = Math.max(1.5, Math.min(6, (0.22 * camera.zoom * canvas.clientHeight) / Math.sqrt(state.positions.size)));
  // The robots that the filters hide are drawn in grey, as context.
  const shownRobots = new Set(markers.map((marker) => marker.robot));
  context.fillStyle = getColour("border");
  for (const robot of state.robots) {
    const position = state.positions.get(robot.name);
    if (position && !shownRobots.has(robot)) {
      drawMarker({ robot, ...projection.projectPoint(position) }, radius);
    }
  }
  for (const marker of markers) {
    context.fillStyle = getColour(getFilterName(marker.robot));
    drawMarker(marker, radius);
  }
  const markersInView = markers.filter(({ x, y }) => x > 0 && y > 0 && x < canvas.clientWidth && y < canvas.clientHeight);
  for (const { robot, x, y } of markersInView) {
    const isSelected = robot.name === state.selectedName;
    if (isSelected) {
      context.beginPath();
      context.arc(x, y, radius + 5, 0, 2 * Math.PI);
      context.lineWidth = 2;
      context.strokeStyle = getColour("accent");
      context.stroke();
    }
    if (isSelected || markersInView.length <= MAX_LABELS) {
      const labelWidth = context.measureText(robot.name).width;
      const gap = radius + 7;
      const left = x + gap + labelWidth < canvas.clientWidth ? x + gap : x - gap - labelWidth;
      drawLabel(robot.name, left, y, getColour("foreground"), getColour("card"));
    }
  }
}

/**
 * Multiplies the zoom by factor, about the point (x, y) from the centre of the canvas.
 * @param {number} factor
 */
function zoomCamera(factor, x = 0, y = 0) {
  const zoom = Math.max(1, Math.min(MAX_ZOOM, camera.zoom * factor));
  camera.offsetX = zoom === 1 ? 0 : x + ((camera.offsetX - x) * zoom) / camera.zoom;
  camera.offsetY = zoom === 1 ? 0 : y + ((camera.offsetY - y) * zoom) / camera.zoom;
  camera.zoom = zoom;
  updateState();
}

/** @param {PointerEvent} event */
function selectNearestRobot({ offsetX, offsetY }) {
  const getDistance = (/** @type {typeof markers[number]} */ { x, y }) => Math.hypot(x - offsetX, y - offsetY);
  const [nearest] = markers.filter((marker) => getDistance(marker) < HIT_RADIUS).sort((a, b) => getDistance(a) - getDistance(b));
  if (nearest) {
    selectRobot(nearest.robot.name);
  }
}

canvas.addEventListener("pointerdown", (event) => {
  drag = { x: event.clientX, y: event.clientY, hasMoved: false };
});
canvas.addEventListener("pointermove", ({ clientX, clientY }) => {
  if (drag && (drag.hasMoved || Math.hypot(clientX - drag.x, clientY - drag.y) > DRAG_THRESHOLD)) {
    camera.offsetX += clientX - drag.x;
    camera.offsetY += clientY - drag.y;
    drag = { x: clientX, y: clientY, hasMoved: true };
    updateState();
  }
});
canvas.addEventListener("pointerup", (event) => {
  if (drag && !drag.hasMoved) {
    selectNearestRobot(event);
  }
  drag = undefined;
});
canvas.addEventListener("pointerleave", () => {
  drag = undefined;
});
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoomCamera(Math.exp(-event.deltaY / 400), event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2);
});
getElement("#zoom-in").addEventListener("click", () => {
  const selected = markers.find((marker) => marker.robot.name === state.selectedName);
  if (selected) {
    zoomCamera(2, selected.x - canvas.clientWidth / 2, selected.y - canvas.clientHeight / 2);
  } else {
    zoomCamera(2);
  }
});
getElement("#zoom-out").addEventListener("click", () => zoomCamera(0.5));
getElement("#zoom-reset").addEventListener("click", () => {
  Object.assign(extent, EMPTY_EXTENT);
  zoomCamera(0);
});

addRenderer(renderMap);
