-- The rules of courier.bridle in LuaJIT, on tables that are already built.
local harness = require("harness")
local add_choice, choose = harness.add_choice, harness.choose
local YIELD, WARN, CHARGE, DELIVER, FETCH = 0, 1, 2, 3, 4

local function run_tick(r, f)
  r.admissible = 0
  r.since_near = f.person < 3 and 0 or r.since_near + 1
  if f.person < 1.5 then add_choice(r, YIELD, 0, 0) end
  if f.battery < 20 or r.goal == CHARGE and f.battery < 90 then add_choice(r, CHARGE, 0, 0) end
  if f.carrying then add_choice(r, DELIVER, 0, 0) end
  local parcels = f.parcels
  for i = 1, #parcels do add_choice(r, FETCH, parcels[i].distance, parcels[i].id) end
  choose(r, FETCH)
  if r.since_near < 10 then add_choice(r, WARN, 0, 0) end
end

local state = harness.new_state(5)
state.since_near = 1e9
harness.measure(state, run_tick)
