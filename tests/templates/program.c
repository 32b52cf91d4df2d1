/* A direct method for mass-action .net files, with many ways to write its table.
   Usage: program HABITS NET HORIZON POINTS SEED RUNS [FILE]. HABITS is a list of words. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST 64
static char *habits, names[MOST][64];
static int species, channels, used[MOST][MOST], made[MOST][MOST];
static double initial[MOST], constants[MOST], state[MOST];
static FILE *out;

static int has(const char *habit) { return strstr(habits, habit) != NULL; }

static void read_side(char *text, int *amounts) {
  for (char *word = strtok(text, ","); word; word = strtok(NULL, ","))
    if (atoi(word)) amounts[atoi(word) - 1]++;
}

static void read_network(const char *path) {
  char line[999], block[99] = "", first[999], second[999];
  FILE *file = fopen(path, "r");
  int number;
  while (fgets(line, sizeof line, file)) {
    if (sscanf(line, "begin %s", block) || sscanf(line, "%d %s %s", &number, first, second) < 3)
      continue;
    if (!strcmp(block, "functions") || number > MOST) {
      fputs("only small mass-action models\n", stderr);
      exit(has("status-3") ? 3 : 77);
    }
    if (!strcmp(block, "parameters")) constants[number - 1] = atof(second);
    if (!strcmp(block, "species")) {
      strcpy(names[species], strtok(first, "("));
      initial[species++] = atof(second);
    }
    if (!strcmp(block, "reactions")) {
      read_side(first, used[channels]);
      read_side(second, made[channels++]);
    }
  }
}

static void write_row(int run, double time) {
  if (has("labels")) fprintf(out, "%d ", run + 1);
  if (!has("timeless")) fprintf(out, has("rounded") ? "%.2f " : "%.17g ", time);
  for (int i = 0; i < species; i++) fprintf(out, has("six-digits") ? "%g " : "%.0f ", state[i]);
  fputs("\n", out);
}

static void simulate(int run, double horizon, int points) {
  double time = 0, rates[MOST];
  int point = has("no-start"), is_log = has("log");
  memcpy(state, initial, sizeof state);
  if (is_log && !point) write_row(run, 0);
  for (;;) {
    double total = 0;
    for (int j = 0; j < channels; j++) {
      rates[j] = constants[j];
      for (int i = 0; i < species; i++)
        for (int n = 0; n < used[j][i]; n++) rates[j] *= state[i] - n;
      total += rates[j];
    }
    if (total == 0 && has("stops")) return;
    if (total == 0 && has("crashes")) abort();
    while (total == 0 && has("hangs")) pause();
    time += total > 0 ? -log(1 - drand48()) / total * (has("slow") ? 1.5 : 1) : INFINITY;
    for (; !is_log && point < points && horizon * point / (points - 1) < time; point++)
      write_row(run, horizon * point / (points - 1));
    if (time > horizon) return;
    double rest = drand48() * total;
    int j = 0;
    while (j < channels - 1 && (rest -= rates[j]) >= 0) j++;
    for (int i = 0; i < species; i++) state[i] += made[j][i] - used[j][i];
    if (is_log) write_row(run, time);
  }
}

int main(int count, char **words) {
  habits = words[1];
  read_network(words[2]);
  long seed = atol(words[5]);
  if (has("own-seed")) getentropy(&seed, sizeof seed);
  srand48(seed);
  int runs = atoi(words[6]) - (has("loses-a-run") && atoi(words[6]) == 5);
  out = count > 7 ? fopen(words[7], "w") : stdout;
  if (!has("headless")) {
    fprintf(out, "# %s%s", has("labels") ? "run " : "", has("timeless") ? "" : "time ");
    for (int i = 0; i < species; i++) fprintf(out, "%s ", names[i]);
    fputs("\n", out);
  }
  for (int run = 0; run < runs; run++) simulate(run, atof(words[3]), atoi(words[4]));
}
