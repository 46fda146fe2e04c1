-- Usage: luajit guard_crowd.lua INPUTS.lua. Checks every decision of the tree against Bridle's, then ticks a crowd,
-- and prints the nanoseconds per tick of a guard and the bytes per guard.
-- The lines of INPUTS.lua are the settings of each trace, the trace of each guard, and for each tick the facts of each trace.
local guard = require("guard_tree")
local run_tick = guard.run_tick

local ticks = {}
for line in io.lines(arg[1]) do ticks[#ticks + 1] = assert(loadstring("return " .. line))() end
local settings, trace_indexes = table.remove(ticks, 1), table.remove(ticks, 1)

local function check_decisions()
  for trace_index, trace_settings in ipairs(settings) do
    local blackboard = guard.new(trace_settings)
    for tick, inputs in ipairs(ticks) do
      run_tick(blackboard, inputs[trace_index])
      local actual, expected = guard.format_decision(blackboard), inputs[trace_index].expected
      if actual ~= expected then
        error(("trace %d, tick %d: the tree decides %s but Bridle %s"):format(trace_index - 1, tick - 1, actual, expected))
      end
    end
  end
end

local function measure_heap()
  collectgarbage()
  collectgarbage()
  return collectgarbage("count") * 1024
end

local function measure_crowd(guard_count)
  local heap_before, crowd = measure_heap(), {}
  for i = 1, guard_count do crowd[i] = guard.new(settings[trace_indexes[i]]) end
  local bytes_per_guard, start = (measure_heap() - heap_before) / guard_count, os.clock()
  for tick = 1, #ticks do
    local inputs = ticks[tick]
    for i = 1, guard_count do run_tick(crowd[i], inputs[trace_indexes[i]]) end
  end
  return (os.clock() - start) * 1e9 / #ticks / guard_count, bytes_per_guard
end

-- The default limits are too low for a tree, whose branches make many side traces.
jit.opt.start("maxtrace=8000", "maxside=1000", "maxmcode=16384")
measure_crowd(math.ceil(#trace_indexes / 10)) -- compiles the traces
local nanoseconds, bytes_per_guard = measure_crowd(#trace_indexes)
check_decisions()
print(nanoseconds, bytes_per_guard)
