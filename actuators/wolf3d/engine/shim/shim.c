/* SPDX-License-Identifier: GPL-2.0-or-later
 *
 * This library is preloaded into wolf4sdl, and emulates its clock, keyboard and mouse. It runs one frame of
 * 2/70 s for each input that it receives. frame.go reads what append_frame() writes. bridge.h and the
 * addresses from a header in builds/ are prepended to this file.
 *
 * This file enforces visibility: an enemy out of sight is never sent, nor is any enemy's health.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#define BYTE(base, offset) AT(uint8_t, base, offset)
#define SHORT(base, offset) AT(int16_t, base, offset)
#define GAME(field) SHORT(engine, gamestate + game_##field)

enum { MAP_SIZE = 64, TICS_PER_FRAME = 2, WIDTH = 320, HEIGHT = 200 };
enum { FL_SHOOTABLE = 1, FL_BONUS = 2, FL_VISABLE = 8 };
enum { EMPTY, WALL, DOORWAY, FURNITURE };
enum { KEY_SPACE = 32, KEY_RIGHT = 275, KEY_LEFT = 276, KEY_SHIFT = 304, KEY_CONTROL = 306 };
/* Fields of SDL 1.2's structs. */
enum { surface_format = 8, surface_pitch = 24, surface_pixels = 32, format_palette = 0, palette_colors = 8 };

struct input { int8_t request, turn, forward, side, fire, use, weapon; };

static char *engine; /* the executable's load address */
static char *paths;  /* the data file paths, NUL-separated and terminated by an empty string */
static uint32_t milliseconds;
static struct input current_input;
static int playing;

__attribute__((constructor)) static void initialize_shim(void) {
  Dl_info program;
  uint32_t size;
  if (!dladdr((void *)getauxval(AT_ENTRY), &program)) _exit(1);
  engine = program.dli_fbase;
  read_request(&size, sizeof size);
  if (!(paths = calloc(size + 2, 1))) _exit(1);
  read_request(paths, size);
}

/* Maps a path in the compiled-in DATA_DIRECTORY to the user's file of the same name. */
static const char *redirect_path(const char *path) {
  if (strncmp(path, DATA_DIRECTORY, strlen(DATA_DIRECTORY))) return path;
  for (char *candidate = paths; *candidate; candidate += strlen(candidate) + 1)
    if (!strcasecmp(strrchr(candidate, '/'), strrchr(path, '/'))) return candidate;
  return "";
}

int open(const char *path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  int mode = flags & O_CREAT ? va_arg(arguments, int) : 0;
  va_end(arguments);
  return openat(AT_FDCWD, redirect_path(path), flags, mode);
}

FILE *fopen(const char *path, const char *mode) {
  FILE *(*real_fopen)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
  return real_fopen(redirect_path(path), mode);
}

int __xstat(int version, const char *path, struct stat *status) {
  (void)version;
  return fstatat(AT_FDCWD, redirect_path(path), status, 0);
}

static void append_tiles(void) {
  uint8_t tiles[MAP_SIZE][MAP_SIZE];
  for (int x = 0; x < MAP_SIZE; x++)
    for (int y = 0; y < MAP_SIZE; y++) {
      uint8_t wall = BYTE(engine, tilemap + x * MAP_SIZE + y);
      uintptr_t occupant = AT(uintptr_t, engine, actorat + (x * MAP_SIZE + y) * sizeof(void *));
      /* An occupant below 256 marks a solid tile. tilemap also flags the open tiles beside doors. */
      int solid = occupant && occupant < 256;
      tiles[y][x] = wall & 0x80 ? DOORWAY : !solid ? EMPTY : wall ? WALL : FURNITURE;
    }
  append_bytes(tiles, sizeof tiles);
}

static void append_doors(void) {
  append_word(SHORT(engine, doornum));
  for (int i = 0; i < SHORT(engine, doornum); i++) {
    char *door = engine + doorobjlist + i * SIZEOF_door;
    append_word(BYTE(door, door_tilex));
    append_word(BYTE(door, door_tiley));
    append_word(INT(door, door_action));
  }
}

/* Appends every pickup. Only the player kills enemies, so a dropped item has always been in sight. */
static void append_items(void) {
  size_t count_offset = reply_length;
  append_word(0);
  for (char *item = engine + statobjlist; item < PTR(engine, laststatobj); item += SIZEOF_stat) {
    if (SHORT(item, stat_shapenum) < 0 || !(INT(item, stat_flags) & FL_BONUS)) continue;
    INT(reply, count_offset)++;
    append_word((item - engine - statobjlist) / SIZEOF_stat);
    append_word(BYTE(item, stat_itemnumber));
    append_word(BYTE(item, stat_tilex));
    append_word(BYTE(item, stat_tiley));
  }
}

static void append_enemies(void) {
  int8_t (*is_in_sight)(char *) = (void *)(engine + CheckLine);
  size_t count_offset = reply_length;
  int number = 0;
  append_word(0);
  for (char *actor = PTR(PTR(engine, player), obj_next); actor; actor = PTR(actor, obj_next), number++) {
    char *state = PTR(actor, obj_state);
    if (!is_in_sight(actor)) continue;
    INT(reply, count_offset)++;
    append_word(number);
    append_word(INT(actor, obj_obclass));
    append_word(INT(actor, obj_x));
    append_word(INT(actor, obj_y));
    append_word(!!(INT(actor, obj_flags) & FL_SHOOTABLE));
    append_word(!!(INT(actor, obj_flags) & FL_VISABLE));
    append_word(!BYTE(state, state_rotate) && !PTR(state, state_think)); /* true in the attack states */
  }
}

static void append_frame(void) {
  char *player_object = PTR(engine, player);
  int32_t words[] = {
      INT(engine, playstate), GAME(mapon), GAME(difficulty), INT(engine, gamestate + game_TimeCount),
      INT(player_object, obj_x), INT(player_object, obj_y), SHORT(player_object, obj_angle),
      GAME(health), GAME(ammo), GAME(keys), GAME(weapon),
      GAME(bestweapon), GAME(weaponframe), GAME(killcount), GAME(killtotal), SHORT(engine, pwallstate)};
  append_bytes(words, sizeof words);
  append_tiles();
  append_doors();
  append_items();
  append_enemies();
}

static void append_picture(void) {
  char *screen = PTR(engine, screenBuffer);
  char *colours = PTR(PTR(PTR(screen, surface_format), format_palette), palette_colors);
  append_word(WIDTH);
  append_word(HEIGHT);
  for (int i = 0; i < 256; i++) append_bytes(colours + 4 * i, 3);
  for (int y = 0; y < HEIGHT; y++)
    append_bytes(PTR(screen, surface_pixels) + y * AT(uint16_t, screen, surface_pitch), WIDTH);
}

/* Appends the game state without its pointers, for the state digest. */
static void append_state(void) {
  append_bytes(engine + gamestate, SIZEOF_game);
  append_bytes(engine + playstate, 4);
  append_bytes(engine + tilemap, MAP_SIZE * MAP_SIZE);
  append_bytes(engine + doorobjlist, SHORT(engine, doornum) * SIZEOF_door);
  append_bytes(engine + doorposition, SHORT(engine, doornum) * 2);
  append_items();
  for (char *actor = PTR(engine, player); actor; actor = PTR(actor, obj_next)) {
    append_bytes(actor, obj_state);
    append_word(PTR(actor, obj_state) - engine);
    append_bytes(actor + obj_flags, obj_next - obj_flags);
  }
}

/* Answers requests until the next input arrives. After the floor has ended, inputs are ignored. */
static void serve_requests(void) {
  append_frame();
  for (;;) {
    send_reply();
    read_request(&current_input, sizeof current_input);
    if (current_input.request == 'p') append_picture();
    else if (current_input.request == 's') append_state();
    else if (INT(engine, playstate)) append_frame();
    else return;
  }
}

static void press_keys(void) {
  char *keys = engine + Keyboard;
  BYTE(engine, autostrafe) = 1; /* the player's option that makes the arrows sidestep */
  keys[KEY_LEFT] = current_input.side < 0;
  keys[KEY_RIGHT] = current_input.side > 0;
  keys[KEY_SHIFT] = abs(current_input.side) > 1;
  keys[KEY_CONTROL] = current_input.fire;
  keys[KEY_SPACE] = current_input.use;
  for (int i = 1; i <= 4; i++) keys['0' + i] = current_input.weapon == i;
}

/* The game measures the mouse from the middle of the window, and 16 counts turn it by a degree. */
uint8_t SDL_GetMouseState(int *x, int *y) {
  if (x) *x = WIDTH / 2 + 16 * current_input.turn;
  if (y) *y = HEIGHT / 2 - current_input.forward;
  return 0;
}

/* Keeps control once the floor has ended. All code that follows starts with SDL_GetTicks or SDL_Delay. */
static void pause_if_floor_ended(void) {
  if (playing && INT(engine, playstate)) serve_requests();
}

uint32_t SDL_GetTicks(void) {
  pause_if_floor_ended();
  if ((char *)__builtin_return_address(0) == engine + after_CalcTics_clock) {
    playing = 1;
    serve_requests();
    press_keys();
    milliseconds = ((INT(engine, lasttimecount) + TICS_PER_FRAME) * 100 + 6) / 7;
  }
  return milliseconds;
}

void SDL_Delay(uint32_t duration) {
  pause_if_floor_ended();
  milliseconds += duration;
}

/* Stubs for events and audio. The state of playing sounds would affect the random sequence. */
int SDL_PollEvent(void) { return 0; }
void SDL_WarpMouse(void) {}
int SDL_Flip(void) { return 0; }
int Mix_OpenAudio(void) { return 0; }
int Mix_ReserveChannels(void) { return 0; }
int Mix_GroupChannels(void) { return 0; }
int Mix_GroupAvailable(void) { return 0; }
int Mix_SetPanning(void) { return 1; }
int Mix_PlayChannelTimed(void) { return 0; }
int Mix_HaltChannel(void) { return 0; }
void *Mix_LoadWAV_RW(void) { return &current_input; }
void Mix_FreeChunk(void) {}
void Mix_HookMusic(void) {}
void Mix_ChannelFinished(void) {}
void Mix_SetPostMix(void) {}
