/* Written into a comment, this would end it. */
#define CHOSEN 7
