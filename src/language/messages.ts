import type { Template } from '../types';

export const SLOT = '<*>';

/** Where message text is typed: in a search, after `body ==`, or in pattern(). */
export type MessageForm = 'fragment' | 'line' | 'pattern';

interface Completion {
  label: string;
  text: string;
  snippet?: boolean;
  doc?: string;
}

/** Turns templates into text that matches their lines. escape prepares text for the string around it. */
export function messageCompletions(
  form: MessageForm,
  typed: string,
  templates: Template[],
  escape: (text: string) => string
): Completion[] {
  const completions = templates.flatMap(({ text: template }): Completion[] => {
    const constants = template.split(SLOT);
    switch (form) {
      case 'fragment':
        return constants
          .map((constant) => constant.trim())
          .filter((constant) => /\p{L}{2}/u.test(constant) && constant.toLowerCase().includes(typed.toLowerCase()))
          .map((constant) => ({ label: constant, text: escape(constant), doc: template }));
      case 'pattern':
        return [{ label: template, text: escape(constants.map((text) => text.replaceAll('<', '<<')).join('<_>')) }];
      case 'line': {
        const literal = constants.map((text) => escape(text).replace(/[$\\}]/g, '\\$&'));
        const text = literal.reduce((snippet, constant, slot) => `${snippet}\${${slot}:value}${constant}`);
        return [{ label: template, text, snippet: true }];
      }
    }
  });
  return [...new Map(completions.map((completion) => [completion.label, completion])).values()];
}
