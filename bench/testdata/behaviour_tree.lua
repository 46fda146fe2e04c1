-- A behaviour tree library. A node is a function from a blackboard to a status. All agents share one tree, and each
-- keeps the state of the nodes in its own blackboard. A branch that is interrupted resumes where it stopped.
local tree = {}
local SUCCESS, FAILURE, RUNNING = 1, 2, 3
tree.SUCCESS, tree.FAILURE, tree.RUNNING = SUCCESS, FAILURE, RUNNING

local slot_count = 0

-- Returns the index of a new counter in each blackboard's memory.
local function allocate_slot()
  slot_count = slot_count + 1
  return slot_count
end

-- Returns the memory of one agent, for all nodes built so far.
function tree.new_memory()
  local memory = {}
  for slot = 1, slot_count do memory[slot] = 0 end
  return memory
end

-- Returns the node that build returns, and a function that resets it and its descendants.
function tree.with_reset(build)
  local first_slot = slot_count + 1
  local node = build()
  local last_slot = slot_count
  return node, function(blackboard)
    local memory = blackboard.memory
    for slot = first_slot, last_slot do memory[slot] = 0 end
  end
end

-- Ticks children in priority order, until one does not fail. The loop is unrolled into a chain, which LuaJIT compiles better.
function tree.selector(first, second, ...)
  if not second then return first end
  local rest = tree.selector(second, ...)
  return function(blackboard)
    local status = first(blackboard)
    if status ~= FAILURE then return status end
    return rest(blackboard)
  end
end

-- Ticks child if condition holds, and else fails.
function tree.when(condition, child)
  return function(blackboard)
    if condition(blackboard) then return child(blackboard) end
    return FAILURE
  end
end

-- Ticks both children, and returns the status of main.
function tree.parallel(main, background)
  return function(blackboard)
    local status = main(blackboard)
    background(blackboard)
    return status
  end
end

-- Ticks one child a tick, and moves to the next when it succeeds.
function tree.sequence(...)
  local children, count, slot = {...}, select("#", ...), allocate_slot()
  return function(blackboard)
    local memory = blackboard.memory
    local index = memory[slot] + 1
    local status = children[index](blackboard)
    if status == RUNNING then return RUNNING end
    if status == SUCCESS and index < count then
      memory[slot] = index
      return RUNNING
    end
    memory[slot] = 0
    return status
  end
end

-- Succeeds when child has succeeded count times.
function tree.repeat_times(count, child)
  local slot = allocate_slot()
  return function(blackboard)
    local status = child(blackboard)
    if status == RUNNING then return RUNNING end
    local memory = blackboard.memory
    if status == SUCCESS and memory[slot] + 1 < count then
      memory[slot] = memory[slot] + 1
      return RUNNING
    end
    memory[slot] = 0
    return status
  end
end

local function limit_ticks(tick_count, final_status, child)
  local slot = allocate_slot()
  return function(blackboard)
    local status, memory = child(blackboard), blackboard.memory
    local elapsed = memory[slot] + 1
    if status == RUNNING and elapsed < tick_count then
      memory[slot] = elapsed
      return RUNNING
    end
    memory[slot] = 0
    return status == RUNNING and final_status or status
  end
end

-- Succeeds after child has run for tick_count ticks.
function tree.run_for(tick_count, child) return limit_ticks(tick_count, SUCCESS, child) end

-- Fails after child has run for tick_count ticks.
function tree.timeout(tick_count, child) return limit_ticks(tick_count, FAILURE, child) end

-- Fails for tick_count ticks after each tick of child.
function tree.cooldown(tick_count, child)
  local slot = allocate_slot()
  return function(blackboard)
    local memory = blackboard.memory
    if blackboard.tick < memory[slot] then return FAILURE end
    memory[slot] = blackboard.tick + tick_count + 1
    return child(blackboard)
  end
end

-- Never fails. If on_end is given, it is called with the status that child ends with.
function tree.force_success(child, on_end)
  return function(blackboard)
    local status = child(blackboard)
    if status == RUNNING then return RUNNING end
    if on_end then on_end(blackboard, status) end
    return SUCCESS
  end
end

-- Draws a child each time that it is entered. entries holds {weight, node}, and draw(blackboard, n) returns 0 to n - 1.
function tree.random_selector(draw, entries)
  local index_slot, tick_slot, children = allocate_slot(), allocate_slot(), {}
  for _, entry in ipairs(entries) do
    for _ = 1, entry[1] do children[#children + 1] = entry[2] end
  end
  return function(blackboard)
    local memory = blackboard.memory
    if memory[index_slot] == 0 or memory[tick_slot] ~= blackboard.tick - 1 then
      memory[index_slot] = draw(blackboard, #children) + 1
    end
    memory[tick_slot] = blackboard.tick
    return children[memory[index_slot]](blackboard)
  end
end

return tree
