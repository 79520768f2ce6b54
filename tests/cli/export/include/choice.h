#define CHOSEN 7
