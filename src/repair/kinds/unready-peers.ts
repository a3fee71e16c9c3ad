import { getIn } from '../../base/json.js';
import { lineAround, lineStart } from '../../base/text.js';
import { UNREADY_FIELD } from '../../facts/peer-names.js';
import { keyPlaceOf } from '../code/field-phrase.js';
import { inFile } from '../code/source-edits.js';
import { lineEndOf } from '../edits.js';
import { UNREACHED, type RepairKind } from '../plan.js';

const SETTING = 'publishNotReadyAddresses: true';

/** Adds the setting below `clusterIP`, and so under the condition that makes the Service headless. */
export const unreadyPeersRepair: RepairKind = {
  handles: ({ rule, severity }) => rule.id === 'unready-peer-names' && severity !== 'note',
  isUnsafe: true,
  plan({ subject, set }, { renders }) {
    const render = renders.find((each) => each.set === set);
    const [service] = render?.resources.services(String(subject.facts.serviceName)) ?? [];
    if (!render || !service) return UNREACHED;
    if (getIn(service.body, UNREADY_FIELD) !== undefined)
      return 'the chart turns the setting off, and changing that is your call';
    const place = keyPlaceOf(render, service, ['spec', 'clusterIP']);
    if (!place) return 'no template has a line for the clusterIP of the Service';
    const { source, start } = place;
    const indent = source.text.slice(lineStart(source.text, start), start);
    const end = lineStart(source.text, start) + lineAround(source.text, start).length;
    const edit = indent.trim()
      ? { start, end: start, text: `${SETTING}, ` }
      : { start: end, end, text: lineEndOf(source.text) + indent + SETTING };
    const remark = `Service/${service.name} now publishes its pods before they are ready, to clients too.`;
    const edits = inFile(render, source, [edit]);
    if (!edits) return [];
    return [
      {
        edits,
        remark,
        keepsText: true,
        accountsFor: ({ manifest, path, before }) =>
          manifest.source === service.source && path.join() === UNREADY_FIELD.join() && before === undefined,
      },
    ];
  },
};
