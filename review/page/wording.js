// A line's state is just its wording. What has changed, and where each pronoun is now, come from
// aligning that with the translation. So a pronoun can be changed after any other change.

const CUE_BREAK = "\u2029";
const TOKEN = /[\p{L}\p{N}_]+(?:['’][\p{L}\p{N}_]+)*|[^]/gu;
const GOES_ON = /^['’]?[\p{L}\p{N}_]/u;

// How many lines apart two of one sentence can be, with captions between them.
const REACH = 12;

const tokens = (text) => [...text.matchAll(TOKEN)].map((m) => ({ text: m[0], start: m.index }));
const folded = (text) => text.toLowerCase().replaceAll("’", "'");
const isPronoun = (word) => data.pronounForms.includes(folded(word).split("'")[0]);
const cuesOf = (line, text) => (line.cues ? text.split(CUE_BREAK) : [text]);

/** Pairs of an old and a new token, in order. One is missing where a token has come or gone. */
function align(before, after) {
  const [olds, news] = [tokens(before), tokens(after)];
  const tail = [];
  while (olds.length && olds.at(-1).text === news.at(-1)?.text) tail.push([olds.pop(), news.pop()]);
  const swap = (i, j) => {
    const [a, b] = [olds[i].text, news[j].text];
    if (folded(a) === folded(b)) return a === b ? 0 : 1;
    if (isPronoun(a) && isPronoun(b)) return 2;
    return GOES_ON.test(a) && GOES_ON.test(b) ? 3 : 5;
  };
  // The edit distance from each pair of positions to the end. A gap costs 2.
  const width = news.length + 1;
  const cost = new Uint16Array((olds.length + 1) * width);
  const at = (i, j) => cost[i * width + j];
  for (let i = olds.length; i >= 0; i--) {
    for (let j = news.length; j >= 0; j--) {
      cost[i * width + j] =
        i === olds.length || j === news.length
          ? 2 * (olds.length - i + news.length - j)
          : Math.min(swap(i, j) + at(i + 1, j + 1), 2 + at(i + 1, j), 2 + at(i, j + 1));
    }
  }
  const pairs = [];
  for (let i = 0, j = 0; i < olds.length || j < news.length; ) {
    if (olds[i] && news[j] && at(i, j) === swap(i, j) + at(i + 1, j + 1))
      pairs.push([olds[i++], news[j++]]);
    else if (olds[i] && at(i, j) === 2 + at(i + 1, j)) pairs.push([olds[i++], null]);
    else pairs.push([null, news[j++]]);
  }
  return [...pairs, ...tail.reverse()];
}

const covers = (token, offset) => token.start <= offset && offset < token.start + token.text.length;

/** Where a pronoun's span is in `text`, and the persons it reads as. Null if it was retyped. */
function readSpan(line, text, [, start, forms]) {
  if (line.aligned?.text !== text) line.aligned = { text, pairs: align(line.translation, text) };
  const [old, now] = line.aligned.pairs.find(([old]) => old && covers(old, start)) ?? [];
  if (!now) return null;
  const at = now.start + start - old.start;
  const fits = (form) =>
    folded(text.slice(at, at + form.length)) === folded(form) &&
    !GOES_ON.test(text.slice(at + form.length, at + form.length + 2));
  const length = Math.max(0, ...forms.filter(fits).map((form) => form.length));
  const persons = [...forms.keys()].filter((n) => forms[n].length === length && fits(forms[n]));
  return length ? { at, length, persons } : null;
}

/** The person that a pronoun has in `text`, as an index into `data.persons`, if it is still there. */
const personOf = (line, text, pronoun) => readSpan(line, text, pronoun.spans[0])?.persons[0];

/**
 * The new wording of each line that changes when a pronoun gets another person. A verb or a
 * possessive follows only while it still agrees with the pronoun.
 */
function withPerson(line, pronoun, to, wordingOf) {
  const from = personOf(line, wordingOf(line), pronoun);
  const changed = new Map();
  if (from === undefined) return changed;
  for (const span of [...pronoun.spans].sort((a, b) => b[1] - a[1])) {
    const other = lines[line.index + span[0]];
    const found = readSpan(other, wordingOf(other), span);
    if (!found?.persons.includes(from)) continue;
    const text = changed.get(other) ?? wordingOf(other);
    const form = span[2][to];
    const [first, expected] = [text[found.at], span[2][from][0]];
    // Retyping may have moved it to or from the start of a sentence.
    let initial = form[0];
    if (first !== expected && !/^I\b/.test(form))
      initial = first === first.toUpperCase() ? initial.toUpperCase() : initial.toLowerCase();
    changed.set(
      other,
      text.slice(0, found.at) + initial + form.slice(1) + text.slice(found.at + found.length),
    );
  }
  return changed;
}

/** The lines that the suggestions for this one run over, itself among them. */
function sentenceOf(line) {
  const found = new Set([line]);
  for (const member of found) {
    for (const other of lines.slice(Math.max(member.index - REACH, 0), member.index + REACH + 1)) {
      const leadsTo = (a, b) => a.marks.some(({ home }) => a.index + home === b.index);
      if (leadsTo(other, member) || leadsTo(member, other)) found.add(other);
    }
  }
  return [...found].filter((member) => member.id && member.document === line.document);
}

/** Each line of the sentence with all suggestions taken, also those that came without wording. */
function suggestedWordings(line) {
  const sentence = sentenceOf(line);
  const texts = new Map(sentence.map((x) => [x, x.suggested ?? x.translation]));
  const wordingOf = (x) => texts.get(x) ?? x.repaired ?? x.translation;
  for (const member of sentence) {
    for (const { worded, starts, from, to } of member.marks) {
      const pronoun = !worded && to && member.pronouns.find(({ start }) => start === starts[0]);
      if (!pronoun || data.persons[personOf(member, wordingOf(member), pronoun)] !== from) continue;
      for (const pair of withPerson(member, pronoun, data.persons.indexOf(to), wordingOf))
        texts.set(...pair);
    }
  }
  return texts;
}
