/* SPDX-License-Identifier: GPL-2.0-or-later
 *
 * This library is preloaded into dsda-doom. It runs one tic for each command read from
 * descriptor 3, and replies on descriptor 4. frame.go reads what append_frame() writes.
 * The offsets come from a header in builds/, which is prepended to this file, after bridge.h.
 *
 * This file enforces visibility: monsters, missiles and dropped items that are out of sight are never sent.
 */
extern char players[], local_cmds[], thinkerclasscap[], screens[], *sectors, *lines;
extern int gametic, maketic, gamestate, wipegamestate, gameaction, gameepisode, gamemap;
extern int gamemode, leveltime, numsectors, numlines;
extern void G_Ticker(void), D_Display(int), P_MobjThinker(), A_WeaponReady();
extern void T_PlatRaise(), T_MoveFloor(), T_VerticalDoor(), T_MoveCeiling();
extern int P_CheckSight(void *, void *);
extern const unsigned char *V_GetPlaypal(void);

#define THING_TYPE(mo) INT(PTR(mo, mobj_info), mobjinfo_doomednum)
#define HAS_ACTION(thinker, action) ((thinker) && AT(void *, thinker, thinker_function) == (void *)(action))

enum { BARREL_TYPE = 2035 };
enum { PLAYING, EXITED, INTERMISSION, FINALE };
enum { OBSTACLE, PICKUP, BARREL, MONSTER, DYING, MISSILE, IGNORED };

static void append_thing(char *mo, int kind) {
  /* The engine uses archiveNum only for Hexen's saved games, so it can store the thing's ID. */
  static int32_t last_id;
  if (!INT(mo, mobj_archiveNum)) INT(mo, mobj_archiveNum) = ++last_id;
  int32_t words[] = {
      INT(mo, mobj_archiveNum), kind, THING_TYPE(mo), INT(mo, mobj_frame) & 0xff,
      INT(mo, mobj_x), INT(mo, mobj_y), INT(mo, mobj_z), INT(mo, mobj_momx), INT(mo, mobj_momy),
      INT(mo, mobj_momz), INT(mo, mobj_angle), INT(mo, mobj_radius), INT(mo, mobj_height)};
  append_bytes(words, sizeof words);
}

static int get_thing_kind(char *mo, char *player_object) {
  uint64_t flags = AT(uint64_t, mo, mobj_flags);
  int kind;
  if (mo == player_object) return IGNORED;
  if (THING_TYPE(mo) == BARREL_TYPE) return BARREL;
  if (flags & MF_MISSILE) kind = MISSILE;
  else if (flags & MF_SHOOTABLE) kind = MONSTER;
  else if (flags & MF_CORPSE) kind = INT(mo, mobj_tics) < 0 ? IGNORED : DYING;
  else if (!(flags & MF_SPECIAL)) return flags & MF_SOLID ? OBSTACLE : IGNORED;
  else if (!(flags & MF_DROPPED) || INT(mo, mobj_archiveNum)) return PICKUP;
  else kind = PICKUP;
  return kind != IGNORED && P_CheckSight(player_object, mo) ? kind : IGNORED;
}

static void append_player(void) {
  append_thing(PTR(players, player_mo), IGNORED);
  append_word(INT(players, player_health));
  append_word(INT(players, player_armorpoints));
  append_word(INT(players, player_killcount));
  append_word(INT(players, player_readyweapon));
  append_word(INT(players, player_pendingweapon));
  char *weapon_state = PTR(players, player_psprites + pspdef_state);
  append_word(weapon_state && AT(void *, weapon_state, state_action) == (void *)A_WeaponReady);
  append_bytes(players + player_weaponowned, 9 * 4);
  append_bytes(players + player_ammo, 4 * 4);
  append_bytes(players + player_maxammo, 4 * 4);
  append_bytes(players + player_cards, 6 * 4);
  append_bytes(players + player_powers, 4 * 4);
}

/* A floor or a ceiling moves from current to turnaround, and stops at final. See level.Surface. */
struct surface { int32_t current, turnaround, final, perpetual; };
struct sector { struct surface floor, ceiling; int32_t special, moving; };

static struct sector read_sector(char *sector) {
  int32_t floor_z = INT(sector, sector_floorheight), ceiling_z = INT(sector, sector_ceilingheight);
  char *floor = PTR(sector, sector_floordata), *ceiling = PTR(sector, sector_ceilingdata);
  struct sector state = {{floor_z, floor_z, floor_z, 0}, {ceiling_z, ceiling_z, ceiling_z, 0},
                         AT(int16_t, sector, sector_special), floor || ceiling};
  if (HAS_ACTION(floor, T_MoveFloor)) state.floor.final = INT(floor, floormove_floordestheight);
  if (HAS_ACTION(floor, T_PlatRaise)) {
    state.floor.final = INT(floor, plat_high);
    state.floor.perpetual = INT(floor, plat_type) == perpetualRaise;
    if (INT(floor, plat_status) != up || state.floor.perpetual) state.floor.turnaround = INT(floor, plat_low);
  }
  if (HAS_ACTION(ceiling, T_VerticalDoor)) {
    int type = INT(ceiling, vldoor_type), top = INT(ceiling, vldoor_topheight);
    state.ceiling.final = type == openDoor || type == blazeOpen || type == close30ThenOpen ? top : floor_z;
    state.ceiling.turnaround = INT(ceiling, vldoor_direction) < 0 ? floor_z : top;
  }
  if (HAS_ACTION(ceiling, T_MoveCeiling)) {
    int type = INT(ceiling, ceiling_type), lowers = type == lowerToFloor || type == lowerAndCrush;
    state.ceiling.final = INT(ceiling, lowers ? ceiling_bottomheight : ceiling_topheight);
    state.ceiling.perpetual = !lowers && type != raiseToHighest;
    if (INT(ceiling, ceiling_direction) < 0) state.ceiling.turnaround = INT(ceiling, ceiling_bottomheight);
  }
  return state;
}

/* Appends the sectors that changed and the lines whose special was cleared. Each list is terminated by -1. */
static void append_map_changes(void) {
  static struct sector *sent_sectors;
  static int *special_lines, special_line_count, map;
  if (map != gameepisode * 100 + gamemap) {
    map = gameepisode * 100 + gamemap;
    sent_sectors = realloc(sent_sectors, numsectors * sizeof *sent_sectors);
    special_lines = realloc(special_lines, numlines * sizeof *special_lines);
    if (!sent_sectors || !special_lines) _exit(1);
    memset(sent_sectors, 0xff, numsectors * sizeof *sent_sectors);
    for (int i = special_line_count = 0; i < numlines; i++)
      if (AT(int16_t, lines + i * SIZEOF_line, line_special)) special_lines[special_line_count++] = i;
  }
  for (int i = 0; i < numsectors; i++) {
    struct sector current = read_sector(sectors + i * SIZEOF_sector);
    if (!memcmp(&current, &sent_sectors[i], sizeof current)) continue;
    sent_sectors[i] = current;
    append_word(i);
    append_bytes(&current, sizeof current);
  }
  append_word(-1);
  for (int i = special_line_count - 1; i >= 0; i--) {
    if (AT(int16_t, lines + special_lines[i] * SIZEOF_line, line_special)) continue;
    append_word(special_lines[i]);
    special_lines[i] = special_lines[--special_line_count];
  }
  append_word(-1);
}

static void append_frame(void) {
  int phase = gamestate == GS_LEVEL ? PLAYING : gamestate == GS_INTERMISSION ? INTERMISSION : FINALE;
  if (gameaction == ga_completed || gameaction == ga_victory) phase = EXITED;
  append_word(phase);
  append_word(gamemode == commercial ? 0 : gameepisode);
  append_word(gamemap);
  append_word(leveltime);
  if (phase > EXITED) return;
  append_player();
  append_map_changes();
  char *player_object = PTR(players, player_mo), *list_head = thinkerclasscap + th_all * SIZEOF_thinker;
  for (char *thinker = PTR(list_head, thinker_next); thinker != list_head; thinker = PTR(thinker, thinker_next)) {
    int kind = HAS_ACTION(thinker, P_MobjThinker) ? get_thing_kind(thinker, player_object) : IGNORED;
    if (kind != IGNORED) append_thing(thinker, kind);
  }
}

static void run_tic(const signed char *demo_bytes) {
  char *cmd = local_cmds + gametic % BACKUPTICS * SIZEOF_ticcmd;
  memset(cmd, 0, SIZEOF_ticcmd);
  AT(int8_t, cmd, ticcmd_forwardmove) = demo_bytes[0];
  AT(int8_t, cmd, ticcmd_sidemove) = demo_bytes[1];
  AT(int16_t, cmd, ticcmd_angleturn) = demo_bytes[2] * 256;
  AT(uint8_t, cmd, ticcmd_buttons) = demo_bytes[3];
  G_Ticker();
  maketic = ++gametic;
}

static void append_picture(void) {
  wipegamestate = gamestate; /* disables the screen wipe */
  D_Display(1 << 16);
  int width = INT(screens, screeninfo_width), height = INT(screens, screeninfo_height);
  append_word(width);
  append_word(height);
  append_bytes(V_GetPlaypal(), 256 * 3);
  for (int y = 0; y < height; y++)
    append_bytes(PTR(screens, screeninfo_data) + y * INT(screens, screeninfo_pitch), width);
}

static void append_labels(void); /* in labels.c */

/* Takes control at the first poll after the map is loaded. That call serves requests and never returns. */
int SDL_PollEvent(void *event) {
  static int serving;
  (void)event;
  if (serving || !PTR(players, player_mo)) return 0;
  serving = 1;
  append_frame();
  for (;;) {
    signed char command[5];
    send_reply();
    read_request(command, sizeof command);
    if (command[0] == 'p') {
      append_picture();
    } else if (command[0] == 'l') {
      append_labels();
    } else {
      run_tic(command + 1);
      append_frame();
    }
  }
}

void SDL_Delay(uint32_t milliseconds) { (void)milliseconds; }
