/* SPDX-License-Identifier: GPL-2.0-or-later
 *
 * This file is appended to shim.c. It labels each pixel with a class: the view is rendered repeatedly at full
 * brightness, each time with one more class hidden, and a pixel that changes belongs to that class.
 * The engine state is restored afterwards. The labels train and evaluate the eye; no agent reads them.
 */
extern char **colormaps;
extern int *texturetranslation, R_CheckTextureNumForName(const char *);

enum { BACKGROUND, ENEMY, ITEM, CORPSE, PROP, DOOR };

static int get_pixel_class(char *mo) {
  uint64_t flags = AT(uint64_t, mo, mobj_flags);
  if (THING_TYPE(mo) == BARREL_TYPE) return PROP;
  if (flags & MF_CORPSE) return INT(mo, mobj_tics) < 0 ? CORPSE : ENEMY; /* an enemy until its death animation ends */
  return flags & MF_SHOOTABLE ? ENEMY : flags & MF_SPECIAL ? ITEM : PROP;
}

/* Toggles the visibility of the things of pixel_class. DOOM itself never sets MF2_DONTDRAW. */
static void toggle_things(int pixel_class) {
  char *list_head = thinkerclasscap + th_all * SIZEOF_thinker;
  for (char *thinker = PTR(list_head, thinker_next); thinker != list_head; thinker = PTR(thinker, thinker_next))
    if (HAS_ACTION(thinker, P_MobjThinker) && thinker != PTR(players, player_mo) &&
        get_pixel_class(thinker) == pixel_class)
      AT(uint64_t, thinker, mobj_flags2) ^= MF2_DONTDRAW;
}

/* Toggles the fuzz effect of spectres, which must be drawn opaque to be labelled. */
static void toggle_spectres(void) {
  enum { SPECTRE_TYPE = 58, MF_SHADOW = 0x40000 };
  char *list_head = thinkerclasscap + th_all * SIZEOF_thinker;
  for (char *thinker = PTR(list_head, thinker_next); thinker != list_head; thinker = PTR(thinker, thinker_next))
    if (HAS_ACTION(thinker, P_MobjThinker) && THING_TYPE(thinker) == SPECTRE_TYPE)
      AT(uint64_t, thinker, mobj_flags) ^= MF_SHADOW;
}

/* If hidden is true, replaces the door textures with a blue one, a colour that none of them contains. */
static void hide_doors(int hidden) {
  static const char *const names[] = {"BIGDOOR1", "BIGDOOR2", "BIGDOOR3", "BIGDOOR4", "BIGDOOR5", "BIGDOOR6",
                                      "BIGDOOR7", "DOOR1",    "DOOR3",    "EXITDOOR", "SPCDOOR1", "SPCDOOR2",
                                      "SPCDOOR3", "SPCDOOR4"};
  int blue = R_CheckTextureNumForName("LITEBLU4");
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    int door = R_CheckTextureNumForName(names[i]);
    if (door > 0 && blue > 0) texturetranslation[door] = hidden ? blue : door;
  }
}

/* Appends one picture of twice the screen height: the view at full brightness, then the labels. */
static void append_labels(void) {
  int light = INT(players, player_fixedcolormap), width = INT(screens, screeninfo_width);
  int size = width * INT(screens, screeninfo_height);
  INT(players, player_fixedcolormap) = 1;
  colormaps[0] -= 256; /* makes fixed colormap 1 the brightest light level */
  toggle_spectres();
  append_picture();
  INT(reply, 8) *= 2;
  for (int i = 0; i < size; i += 4) append_word(BACKGROUND);
  char *labels = reply + reply_length - size, *original = labels - size;
  for (int pixel_class = ENEMY; pixel_class <= DOOR; pixel_class++) {
    if (pixel_class == DOOR) hide_doors(1);
    else toggle_things(pixel_class);
    D_Display(1 << 16);
    for (int i = 0; i < size; i += width) {
      char *row = PTR(screens, screeninfo_data) + i / width * INT(screens, screeninfo_pitch);
      for (int x = 0; x < width; x++)
        labels[i + x] |= (row[x] != original[i + x] && labels[i + x] == BACKGROUND) * pixel_class;
    }
  }
  for (int pixel_class = ENEMY; pixel_class < DOOR; pixel_class++) toggle_things(pixel_class);
  hide_doors(0);
  toggle_spectres();
  INT(players, player_fixedcolormap) = light;
  colormaps[0] += 256;
}
