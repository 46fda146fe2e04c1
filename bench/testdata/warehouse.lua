-- The rules of warehouse.bridle in LuaJIT, on tables that are already built.
local harness = require("harness")
local add_choice, choose = harness.add_choice, harness.choose
local YIELD, LEAVE, CHARGE, DELIVER, FETCH, SET_DOWN, STAND_BY = 0, 1, 2, 3, 4, 5, 6

local function add_objects(r, goal, objects)
  for i = 1, #objects do add_choice(r, goal, objects[i].distance, objects[i].id) end
end

local function run_tick(r, f)
  r.admissible = 0
  r.since_low = f.battery < 30 and 0 or r.since_low + 1
  r.since_full = f.battery >= 95 and 0 or r.since_full + 1
  r.since_busy = r.goal ~= STAND_BY and 0 or r.since_busy + 1
  if f.person <= 1 then add_choice(r, YIELD, 0, 0) end
  if f.trespassing then add_choice(r, LEAVE, 0, 0) end
  if f.battery < 30 or r.since_low < r.since_full then
    add_objects(r, CHARGE, f.chargers)
  elseif f.carrying then
    add_objects(r, DELIVER, f.docks)
  else
    add_objects(r, FETCH, f.parcels)
  end
  if f.carrying and r.since_busy > 20 then add_choice(r, SET_DOWN, 0, 0) end
  add_choice(r, STAND_BY, 0, 0)
  choose(r, STAND_BY)
end

local state = harness.new_state(7)
state.since_low, state.since_full, state.since_busy = 1e9, 1e9, 1e9
harness.measure(state, run_tick)
