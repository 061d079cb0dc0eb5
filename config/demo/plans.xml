<?xml version="1.0" encoding="UTF-8"?>
<collection>
<source>Fictional; model-written and model-labelled</source><date/><key/>
<document><id>plan1</id>
<passage><offset>0</offset><text>Medikation bei Entlassung:
Bisoprolol 2,5 mg 1-0-1
Candesartan 16 mg 1-0-0
Eliquis 5 mg 1-0-1, dauerhaft
Atorvastatin 40 mg zur Nacht
Torasemid 10 mg nach Gewicht
Bitte täglich wiegen.
Digitoxin wurde abgesetzt.
Spiegelkontrolle in 14 Tagen.</text>
<annotation id="1"><infon key="type">Product</infon><location offset="27" length="10"/><text>Bisoprolol</text></annotation>
<annotation id="2"><infon key="type">Strength</infon><location offset="38" length="6"/><text>2,5 mg</text></annotation>
<annotation id="3"><infon key="type">Frequency</infon><location offset="45" length="5"/><text>1-0-1</text></annotation>
<annotation id="4"><infon key="type">Product</infon><location offset="51" length="11"/><text>Candesartan</text></annotation>
<annotation id="5"><infon key="type">Strength</infon><location offset="63" length="5"/><text>16 mg</text></annotation>
<annotation id="6"><infon key="type">Frequency</infon><location offset="69" length="5"/><text>1-0-0</text></annotation>
<annotation id="7"><infon key="type">Product</infon><location offset="75" length="7"/><text>Eliquis</text></annotation>
<annotation id="8"><infon key="type">Strength</infon><location offset="83" length="4"/><text>5 mg</text></annotation>
<annotation id="9"><infon key="type">Frequency</infon><location offset="88" length="5"/><text>1-0-1</text></annotation>
<annotation id="10"><infon key="type">Product</infon><location offset="105" length="12"/><text>Atorvastatin</text></annotation>
<annotation id="11"><infon key="type">Strength</infon><location offset="118" length="5"/><text>40 mg</text></annotation>
<annotation id="12"><infon key="type">Frequency</infon><location offset="124" length="9"/><text>zur Nacht</text></annotation>
<annotation id="13"><infon key="type">Product</infon><location offset="134" length="9"/><text>Torasemid</text></annotation>
<annotation id="14"><infon key="type">Strength</infon><location offset="144" length="5"/><text>10 mg</text></annotation>
<annotation id="15"><infon key="type">Product</infon><location offset="185" length="9"/><text>Digitoxin</text></annotation>
<relation id="R2"><node refid="2" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R3"><node refid="3" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R5"><node refid="5" role="attribute"/><node refid="4" role="drug"/></relation>
<relation id="R6"><node refid="6" role="attribute"/><node refid="4" role="drug"/></relation>
<relation id="R8"><node refid="8" role="attribute"/><node refid="7" role="drug"/></relation>
<relation id="R9"><node refid="9" role="attribute"/><node refid="7" role="drug"/></relation>
<relation id="R11"><node refid="11" role="attribute"/><node refid="10" role="drug"/></relation>
<relation id="R12"><node refid="12" role="attribute"/><node refid="10" role="drug"/></relation>
<relation id="R14"><node refid="14" role="attribute"/><node refid="13" role="drug"/></relation>
</passage></document>
<document><id>plan2</id>
<passage><offset>0</offset><text>Aktueller Plan:
ASS 100 0-1-0
Ticagrelor 90 mg zweimal täglich für zwölf Monate
Rosuvastatin 20 mg 0-0-1
Ezetimib 10 mg 0-0-1
Pantozol 20 mg morgens nüchtern
Nitrospray bei Bedarf
Keine Pause ohne Rücksprache mit uns!
LDL-Ziel unter 55 mg/dl.</text>
<annotation id="1"><infon key="type">Product</infon><location offset="16" length="3"/><text>ASS</text></annotation>
<annotation id="2"><infon key="type">Strength</infon><location offset="20" length="3"/><text>100</text></annotation>
<annotation id="3"><infon key="type">Frequency</infon><location offset="24" length="5"/><text>0-1-0</text></annotation>
<annotation id="4"><infon key="type">Product</infon><location offset="30" length="10"/><text>Ticagrelor</text></annotation>
<annotation id="5"><infon key="type">Strength</infon><location offset="41" length="5"/><text>90 mg</text></annotation>
<annotation id="6"><infon key="type">Frequency</infon><location offset="47" length="15"/><text>zweimal täglich</text></annotation>
<annotation id="7"><infon key="type">Product</infon><location offset="80" length="12"/><text>Rosuvastatin</text></annotation>
<annotation id="8"><infon key="type">Strength</infon><location offset="93" length="5"/><text>20 mg</text></annotation>
<annotation id="9"><infon key="type">Frequency</infon><location offset="99" length="5"/><text>0-0-1</text></annotation>
<annotation id="10"><infon key="type">Product</infon><location offset="105" length="8"/><text>Ezetimib</text></annotation>
<annotation id="11"><infon key="type">Strength</infon><location offset="114" length="5"/><text>10 mg</text></annotation>
<annotation id="12"><infon key="type">Frequency</infon><location offset="120" length="5"/><text>0-0-1</text></annotation>
<annotation id="13"><infon key="type">Product</infon><location offset="126" length="8"/><text>Pantozol</text></annotation>
<annotation id="14"><infon key="type">Strength</infon><location offset="135" length="5"/><text>20 mg</text></annotation>
<annotation id="15"><infon key="type">Frequency</infon><location offset="141" length="7"/><text>morgens</text></annotation>
<annotation id="16"><infon key="type">Product</infon><location offset="158" length="10"/><text>Nitrospray</text></annotation>
<annotation id="17"><infon key="type">Frequency</infon><location offset="169" length="10"/><text>bei Bedarf</text></annotation>
<relation id="R2"><node refid="2" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R3"><node refid="3" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R5"><node refid="5" role="attribute"/><node refid="4" role="drug"/></relation>
<relation id="R6"><node refid="6" role="attribute"/><node refid="4" role="drug"/></relation>
<relation id="R8"><node refid="8" role="attribute"/><node refid="7" role="drug"/></relation>
<relation id="R9"><node refid="9" role="attribute"/><node refid="7" role="drug"/></relation>
<relation id="R11"><node refid="11" role="attribute"/><node refid="10" role="drug"/></relation>
<relation id="R12"><node refid="12" role="attribute"/><node refid="10" role="drug"/></relation>
<relation id="R14"><node refid="14" role="attribute"/><node refid="13" role="drug"/></relation>
<relation id="R15"><node refid="15" role="attribute"/><node refid="13" role="drug"/></relation>
<relation id="R17"><node refid="17" role="attribute"/><node refid="16" role="drug"/></relation>
</passage></document>
<document><id>plan3</id>
<passage><offset>0</offset><text>Häusliche Medikation laut Tochter:
Marcumar nach INR
Beloc-Zok 47,5 mg 1-0-0
L-Thyroxin 75 µg 1-0-0
Allopurinol 300 mg 0-1/2-0
Novalgin Tropfen bis viermal täglich
Ein weiteres Präparat ist nicht erinnerlich.
Diclofenac bitte künftig meiden.
Ziel-INR 2 bis 3.</text>
<annotation id="1"><infon key="type">Product</infon><location offset="35" length="8"/><text>Marcumar</text></annotation>
<annotation id="2"><infon key="type">Product</infon><location offset="53" length="9"/><text>Beloc-Zok</text></annotation>
<annotation id="3"><infon key="type">Strength</infon><location offset="63" length="7"/><text>47,5 mg</text></annotation>
<annotation id="4"><infon key="type">Frequency</infon><location offset="71" length="5"/><text>1-0-0</text></annotation>
<annotation id="5"><infon key="type">Product</infon><location offset="77" length="10"/><text>L-Thyroxin</text></annotation>
<annotation id="6"><infon key="type">Strength</infon><location offset="88" length="5"/><text>75 µg</text></annotation>
<annotation id="7"><infon key="type">Frequency</infon><location offset="94" length="5"/><text>1-0-0</text></annotation>
<annotation id="8"><infon key="type">Product</infon><location offset="100" length="11"/><text>Allopurinol</text></annotation>
<annotation id="9"><infon key="type">Strength</infon><location offset="112" length="6"/><text>300 mg</text></annotation>
<annotation id="10"><infon key="type">Frequency</infon><location offset="119" length="7"/><text>0-1/2-0</text></annotation>
<annotation id="11"><infon key="type">Product</infon><location offset="127" length="8"/><text>Novalgin</text></annotation>
<annotation id="12"><infon key="type">Frequency</infon><location offset="144" length="19"/><text>bis viermal täglich</text></annotation>
<annotation id="13"><infon key="type">Product</infon><location offset="209" length="10"/><text>Diclofenac</text></annotation>
<relation id="R3"><node refid="3" role="attribute"/><node refid="2" role="drug"/></relation>
<relation id="R4"><node refid="4" role="attribute"/><node refid="2" role="drug"/></relation>
<relation id="R6"><node refid="6" role="attribute"/><node refid="5" role="drug"/></relation>
<relation id="R7"><node refid="7" role="attribute"/><node refid="5" role="drug"/></relation>
<relation id="R9"><node refid="9" role="attribute"/><node refid="8" role="drug"/></relation>
<relation id="R10"><node refid="10" role="attribute"/><node refid="8" role="drug"/></relation>
<relation id="R12"><node refid="12" role="attribute"/><node refid="11" role="drug"/></relation>
</passage></document>
<document><id>plan4</id>
<passage><offset>0</offset><text>Neu angesetzt:
Entresto 24/26 mg 1-0-1
Eplerenon 25 mg 1-0-0
Forxiga 10 mg morgens
Unverändert:
Carvedilol 12,5 mg 1-0-1
Ramipril entfällt ersatzlos.
Kalium und Kreatinin in einer Woche.
Trinkmenge höchstens 1,5 l.</text>
<annotation id="1"><infon key="type">Product</infon><location offset="15" length="8"/><text>Entresto</text></annotation>
<annotation id="2"><infon key="type">Strength</infon><location offset="24" length="8"/><text>24/26 mg</text></annotation>
<annotation id="3"><infon key="type">Frequency</infon><location offset="33" length="5"/><text>1-0-1</text></annotation>
<annotation id="4"><infon key="type">Product</infon><location offset="39" length="9"/><text>Eplerenon</text></annotation>
<annotation id="5"><infon key="type">Strength</infon><location offset="49" length="5"/><text>25 mg</text></annotation>
<annotation id="6"><infon key="type">Frequency</infon><location offset="55" length="5"/><text>1-0-0</text></annotation>
<annotation id="7"><infon key="type">Product</infon><location offset="61" length="7"/><text>Forxiga</text></annotation>
<annotation id="8"><infon key="type">Strength</infon><location offset="69" length="5"/><text>10 mg</text></annotation>
<annotation id="9"><infon key="type">Frequency</infon><location offset="75" length="7"/><text>morgens</text></annotation>
<annotation id="10"><infon key="type">Product</infon><location offset="96" length="10"/><text>Carvedilol</text></annotation>
<annotation id="11"><infon key="type">Strength</infon><location offset="107" length="7"/><text>12,5 mg</text></annotation>
<annotation id="12"><infon key="type">Frequency</infon><location offset="115" length="5"/><text>1-0-1</text></annotation>
<annotation id="13"><infon key="type">Product</infon><location offset="121" length="8"/><text>Ramipril</text></annotation>
<relation id="R2"><node refid="2" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R3"><node refid="3" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R5"><node refid="5" role="attribute"/><node refid="4" role="drug"/></relation>
<relation id="R6"><node refid="6" role="attribute"/><node refid="4" role="drug"/></relation>
<relation id="R8"><node refid="8" role="attribute"/><node refid="7" role="drug"/></relation>
<relation id="R9"><node refid="9" role="attribute"/><node refid="7" role="drug"/></relation>
<relation id="R11"><node refid="11" role="attribute"/><node refid="10" role="drug"/></relation>
<relation id="R12"><node refid="12" role="attribute"/><node refid="10" role="drug"/></relation>
</passage></document>
<document><id>plan5</id>
<passage><offset>0</offset><text>Therapieempfehlung:
Amiodaron 200 mg 1-1-1 bis Sonntag
Xarelto 20 mg abends zum Essen
Nebivolol 5 mg 1-0-0
Magnesium Brausetablette 0-1-0
Flecainid war wirkungslos.
Sonnenschutz beachten.
TSH alle drei Monate.
Simvastatin haben wir halbiert.</text>
<annotation id="1"><infon key="type">Product</infon><location offset="20" length="9"/><text>Amiodaron</text></annotation>
<annotation id="2"><infon key="type">Strength</infon><location offset="30" length="6"/><text>200 mg</text></annotation>
<annotation id="3"><infon key="type">Frequency</infon><location offset="37" length="5"/><text>1-1-1</text></annotation>
<annotation id="4"><infon key="type">Product</infon><location offset="55" length="7"/><text>Xarelto</text></annotation>
<annotation id="5"><infon key="type">Strength</infon><location offset="63" length="5"/><text>20 mg</text></annotation>
<annotation id="6"><infon key="type">Frequency</infon><location offset="69" length="6"/><text>abends</text></annotation>
<annotation id="7"><infon key="type">Product</infon><location offset="86" length="9"/><text>Nebivolol</text></annotation>
<annotation id="8"><infon key="type">Strength</infon><location offset="96" length="4"/><text>5 mg</text></annotation>
<annotation id="9"><infon key="type">Frequency</infon><location offset="101" length="5"/><text>1-0-0</text></annotation>
<annotation id="10"><infon key="type">Product</infon><location offset="107" length="9"/><text>Magnesium</text></annotation>
<annotation id="11"><infon key="type">Frequency</infon><location offset="132" length="5"/><text>0-1-0</text></annotation>
<annotation id="12"><infon key="type">Product</infon><location offset="138" length="9"/><text>Flecainid</text></annotation>
<annotation id="13"><infon key="type">Product</infon><location offset="210" length="11"/><text>Simvastatin</text></annotation>
<relation id="R2"><node refid="2" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R3"><node refid="3" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R5"><node refid="5" role="attribute"/><node refid="4" role="drug"/></relation>
<relation id="R6"><node refid="6" role="attribute"/><node refid="4" role="drug"/></relation>
<relation id="R8"><node refid="8" role="attribute"/><node refid="7" role="drug"/></relation>
<relation id="R9"><node refid="9" role="attribute"/><node refid="7" role="drug"/></relation>
<relation id="R11"><node refid="11" role="attribute"/><node refid="10" role="drug"/></relation>
</passage></document>
<document><id>plan6</id>
<passage><offset>0</offset><text>Medikamente bei Aufnahme:
Amlodipin 5 mg 1-0-1
Valsartan 160 mg 1-0-0
HCT 12,5 mg 1-0-0, pausiert
Moxonidin 0,3 mg zur Nacht
Urapidil 30 mg bei Bedarf
Tamsulosin 0,4 mg 0-0-1
Allergien sind nicht bekannt.
Blutdruckpass wurde ausgehändigt.</text>
<annotation id="1"><infon key="type">Product</infon><location offset="26" length="9"/><text>Amlodipin</text></annotation>
<annotation id="2"><infon key="type">Strength</infon><location offset="36" length="4"/><text>5 mg</text></annotation>
<annotation id="3"><infon key="type">Frequency</infon><location offset="41" length="5"/><text>1-0-1</text></annotation>
<annotation id="4"><infon key="type">Product</infon><location offset="47" length="9"/><text>Valsartan</text></annotation>
<annotation id="5"><infon key="type">Strength</infon><location offset="57" length="6"/><text>160 mg</text></annotation>
<annotation id="6"><infon key="type">Frequency</infon><location offset="64" length="5"/><text>1-0-0</text></annotation>
<annotation id="7"><infon key="type">Product</infon><location offset="70" length="3"/><text>HCT</text></annotation>
<annotation id="8"><infon key="type">Strength</infon><location offset="74" length="7"/><text>12,5 mg</text></annotation>
<annotation id="9"><infon key="type">Frequency</infon><location offset="82" length="5"/><text>1-0-0</text></annotation>
<annotation id="10"><infon key="type">Product</infon><location offset="98" length="9"/><text>Moxonidin</text></annotation>
<annotation id="11"><infon key="type">Strength</infon><location offset="108" length="6"/><text>0,3 mg</text></annotation>
<annotation id="12"><infon key="type">Frequency</infon><location offset="115" length="9"/><text>zur Nacht</text></annotation>
<annotation id="13"><infon key="type">Product</infon><location offset="125" length="8"/><text>Urapidil</text></annotation>
<annotation id="14"><infon key="type">Strength</infon><location offset="134" length="5"/><text>30 mg</text></annotation>
<annotation id="15"><infon key="type">Frequency</infon><location offset="140" length="10"/><text>bei Bedarf</text></annotation>
<annotation id="16"><infon key="type">Product</infon><location offset="151" length="10"/><text>Tamsulosin</text></annotation>
<annotation id="17"><infon key="type">Strength</infon><location offset="162" length="6"/><text>0,4 mg</text></annotation>
<annotation id="18"><infon key="type">Frequency</infon><location offset="169" length="5"/><text>0-0-1</text></annotation>
<relation id="R2"><node refid="2" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R3"><node refid="3" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R5"><node refid="5" role="attribute"/><node refid="4" role="drug"/></relation>
<relation id="R6"><node refid="6" role="attribute"/><node refid="4" role="drug"/></relation>
<relation id="R8"><node refid="8" role="attribute"/><node refid="7" role="drug"/></relation>
<relation id="R9"><node refid="9" role="attribute"/><node refid="7" role="drug"/></relation>
<relation id="R11"><node refid="11" role="attribute"/><node refid="10" role="drug"/></relation>
<relation id="R12"><node refid="12" role="attribute"/><node refid="10" role="drug"/></relation>
<relation id="R14"><node refid="14" role="attribute"/><node refid="13" role="drug"/></relation>
<relation id="R15"><node refid="15" role="attribute"/><node refid="13" role="drug"/></relation>
<relation id="R17"><node refid="17" role="attribute"/><node refid="16" role="drug"/></relation>
<relation id="R18"><node refid="18" role="attribute"/><node refid="16" role="drug"/></relation>
</passage></document>
<document><id>plan7</id>
<passage><offset>0</offset><text>Plan für den Pflegedienst:
Lantus 14 IE um 22 Uhr s.c.
Actrapid nach Schema
Furosemid 40 mg 1-1-0
Kalinor jeden zweiten Tag
Melperon 25 mg bei Unruhe
Clexane 40 mg einmal täglich bis zur Mobilisation
Tabletten bitte mörsern.
Verbandwechsel montags und donnerstags.</text>
<annotation id="1"><infon key="type">Product</infon><location offset="27" length="6"/><text>Lantus</text></annotation>
<annotation id="2"><infon key="type">Strength</infon><location offset="34" length="5"/><text>14 IE</text></annotation>
<annotation id="3"><infon key="type">Frequency</infon><location offset="40" length="9"/><text>um 22 Uhr</text></annotation>
<annotation id="4"><infon key="type">Product</infon><location offset="55" length="8"/><text>Actrapid</text></annotation>
<annotation id="5"><infon key="type">Product</infon><location offset="76" length="9"/><text>Furosemid</text></annotation>
<annotation id="6"><infon key="type">Strength</infon><location offset="86" length="5"/><text>40 mg</text></annotation>
<annotation id="7"><infon key="type">Frequency</infon><location offset="92" length="5"/><text>1-1-0</text></annotation>
<annotation id="8"><infon key="type">Product</infon><location offset="98" length="7"/><text>Kalinor</text></annotation>
<annotation id="9"><infon key="type">Frequency</infon><location offset="106" length="17"/><text>jeden zweiten Tag</text></annotation>
<annotation id="10"><infon key="type">Product</infon><location offset="124" length="8"/><text>Melperon</text></annotation>
<annotation id="11"><infon key="type">Strength</infon><location offset="133" length="5"/><text>25 mg</text></annotation>
<annotation id="12"><infon key="type">Frequency</infon><location offset="139" length="10"/><text>bei Unruhe</text></annotation>
<annotation id="13"><infon key="type">Product</infon><location offset="150" length="7"/><text>Clexane</text></annotation>
<annotation id="14"><infon key="type">Strength</infon><location offset="158" length="5"/><text>40 mg</text></annotation>
<annotation id="15"><infon key="type">Frequency</infon><location offset="164" length="14"/><text>einmal täglich</text></annotation>
<relation id="R2"><node refid="2" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R3"><node refid="3" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R6"><node refid="6" role="attribute"/><node refid="5" role="drug"/></relation>
<relation id="R7"><node refid="7" role="attribute"/><node refid="5" role="drug"/></relation>
<relation id="R9"><node refid="9" role="attribute"/><node refid="8" role="drug"/></relation>
<relation id="R11"><node refid="11" role="attribute"/><node refid="10" role="drug"/></relation>
<relation id="R12"><node refid="12" role="attribute"/><node refid="10" role="drug"/></relation>
<relation id="R14"><node refid="14" role="attribute"/><node refid="13" role="drug"/></relation>
<relation id="R15"><node refid="15" role="attribute"/><node refid="13" role="drug"/></relation>
</passage></document>
<document><id>plan8</id>
<passage><offset>0</offset><text>Nach dem Eingriff:
Clopidogrel 75 mg 1-0-0 für sechs Monate
Lixiana 30 mg 1-0-0
Ranolazin 375 mg 1-0-1
Ivabradin 5 mg morgens und abends
Im Katheterlabor erhielt er Heparin und Verapamil.
Metformin erst übermorgen wieder einnehmen.
Den rechten Arm eine Woche schonen.
Wiedervorstellung im Mai.</text>
<annotation id="1"><infon key="type">Product</infon><location offset="19" length="11"/><text>Clopidogrel</text></annotation>
<annotation id="2"><infon key="type">Strength</infon><location offset="31" length="5"/><text>75 mg</text></annotation>
<annotation id="3"><infon key="type">Frequency</infon><location offset="37" length="5"/><text>1-0-0</text></annotation>
<annotation id="4"><infon key="type">Product</infon><location offset="60" length="7"/><text>Lixiana</text></annotation>
<annotation id="5"><infon key="type">Strength</infon><location offset="68" length="5"/><text>30 mg</text></annotation>
<annotation id="6"><infon key="type">Frequency</infon><location offset="74" length="5"/><text>1-0-0</text></annotation>
<annotation id="7"><infon key="type">Product</infon><location offset="80" length="9"/><text>Ranolazin</text></annotation>
<annotation id="8"><infon key="type">Strength</infon><location offset="90" length="6"/><text>375 mg</text></annotation>
<annotation id="9"><infon key="type">Frequency</infon><location offset="97" length="5"/><text>1-0-1</text></annotation>
<annotation id="10"><infon key="type">Product</infon><location offset="103" length="9"/><text>Ivabradin</text></annotation>
<annotation id="11"><infon key="type">Strength</infon><location offset="113" length="4"/><text>5 mg</text></annotation>
<annotation id="12"><infon key="type">Frequency</infon><location offset="118" length="18"/><text>morgens und abends</text></annotation>
<annotation id="13"><infon key="type">Product</infon><location offset="165" length="7"/><text>Heparin</text></annotation>
<annotation id="14"><infon key="type">Product</infon><location offset="177" length="9"/><text>Verapamil</text></annotation>
<annotation id="15"><infon key="type">Product</infon><location offset="188" length="9"/><text>Metformin</text></annotation>
<relation id="R2"><node refid="2" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R3"><node refid="3" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R5"><node refid="5" role="attribute"/><node refid="4" role="drug"/></relation>
<relation id="R6"><node refid="6" role="attribute"/><node refid="4" role="drug"/></relation>
<relation id="R8"><node refid="8" role="attribute"/><node refid="7" role="drug"/></relation>
<relation id="R9"><node refid="9" role="attribute"/><node refid="7" role="drug"/></relation>
<relation id="R11"><node refid="11" role="attribute"/><node refid="10" role="drug"/></relation>
<relation id="R12"><node refid="12" role="attribute"/><node refid="10" role="drug"/></relation>
</passage></document>
<document><id>plan9</id>
<passage><offset>0</offset><text>Fortzuführen sind:
Colchicin 0,5 mg 1-0-1 über drei Monate
Ibuprofen 600 mg alle acht Stunden
Omeprazol 20 mg 1-0-0
Dekristol 20.000 IE wöchentlich
Spiriva morgens inhalieren
Cefuroxim ist seit gestern beendet.
Kein Sport bis zur Kontrolle.
CRP zuletzt 12 mg/l.</text>
<annotation id="1"><infon key="type">Product</infon><location offset="19" length="9"/><text>Colchicin</text></annotation>
<annotation id="2"><infon key="type">Strength</infon><location offset="29" length="6"/><text>0,5 mg</text></annotation>
<annotation id="3"><infon key="type">Frequency</infon><location offset="36" length="5"/><text>1-0-1</text></annotation>
<annotation id="4"><infon key="type">Product</infon><location offset="59" length="9"/><text>Ibuprofen</text></annotation>
<annotation id="5"><infon key="type">Strength</infon><location offset="69" length="6"/><text>600 mg</text></annotation>
<annotation id="6"><infon key="type">Frequency</infon><location offset="76" length="17"/><text>alle acht Stunden</text></annotation>
<annotation id="7"><infon key="type">Product</infon><location offset="94" length="9"/><text>Omeprazol</text></annotation>
<annotation id="8"><infon key="type">Strength</infon><location offset="104" length="5"/><text>20 mg</text></annotation>
<annotation id="9"><infon key="type">Frequency</infon><location offset="110" length="5"/><text>1-0-0</text></annotation>
<annotation id="10"><infon key="type">Product</infon><location offset="116" length="9"/><text>Dekristol</text></annotation>
<annotation id="11"><infon key="type">Strength</infon><location offset="126" length="9"/><text>20.000 IE</text></annotation>
<annotation id="12"><infon key="type">Frequency</infon><location offset="136" length="11"/><text>wöchentlich</text></annotation>
<annotation id="13"><infon key="type">Product</infon><location offset="148" length="7"/><text>Spiriva</text></annotation>
<annotation id="14"><infon key="type">Frequency</infon><location offset="156" length="7"/><text>morgens</text></annotation>
<annotation id="15"><infon key="type">Product</infon><location offset="175" length="9"/><text>Cefuroxim</text></annotation>
<relation id="R2"><node refid="2" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R3"><node refid="3" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R5"><node refid="5" role="attribute"/><node refid="4" role="drug"/></relation>
<relation id="R6"><node refid="6" role="attribute"/><node refid="4" role="drug"/></relation>
<relation id="R8"><node refid="8" role="attribute"/><node refid="7" role="drug"/></relation>
<relation id="R9"><node refid="9" role="attribute"/><node refid="7" role="drug"/></relation>
<relation id="R11"><node refid="11" role="attribute"/><node refid="10" role="drug"/></relation>
<relation id="R12"><node refid="12" role="attribute"/><node refid="10" role="drug"/></relation>
<relation id="R14"><node refid="14" role="attribute"/><node refid="13" role="drug"/></relation>
</passage></document>
<document><id>plan10</id>
<passage><offset>0</offset><text>Verordnung:
Lercanidipin 10 mg 0-0-1
Metoprolol 95 mg 1-0-0
Jardiance 10 mg 1-0-0
Repatha 140 mg alle zwei Wochen
Pravastatin wurde wegen Muskelschmerzen nicht vertragen.
Xipamid 10 mg nur an heißen Tagen auslassen
Wirkstoffgleiche Präparate sind möglich.
Rezept liegt bei.</text>
<annotation id="1"><infon key="type">Product</infon><location offset="12" length="12"/><text>Lercanidipin</text></annotation>
<annotation id="2"><infon key="type">Strength</infon><location offset="25" length="5"/><text>10 mg</text></annotation>
<annotation id="3"><infon key="type">Frequency</infon><location offset="31" length="5"/><text>0-0-1</text></annotation>
<annotation id="4"><infon key="type">Product</infon><location offset="37" length="10"/><text>Metoprolol</text></annotation>
<annotation id="5"><infon key="type">Strength</infon><location offset="48" length="5"/><text>95 mg</text></annotation>
<annotation id="6"><infon key="type">Frequency</infon><location offset="54" length="5"/><text>1-0-0</text></annotation>
<annotation id="7"><infon key="type">Product</infon><location offset="60" length="9"/><text>Jardiance</text></annotation>
<annotation id="8"><infon key="type">Strength</infon><location offset="70" length="5"/><text>10 mg</text></annotation>
<annotation id="9"><infon key="type">Frequency</infon><location offset="76" length="5"/><text>1-0-0</text></annotation>
<annotation id="10"><infon key="type">Product</infon><location offset="82" length="7"/><text>Repatha</text></annotation>
<annotation id="11"><infon key="type">Strength</infon><location offset="90" length="6"/><text>140 mg</text></annotation>
<annotation id="12"><infon key="type">Frequency</infon><location offset="97" length="16"/><text>alle zwei Wochen</text></annotation>
<annotation id="13"><infon key="type">Product</infon><location offset="114" length="11"/><text>Pravastatin</text></annotation>
<annotation id="14"><infon key="type">Product</infon><location offset="171" length="7"/><text>Xipamid</text></annotation>
<annotation id="15"><infon key="type">Strength</infon><location offset="179" length="5"/><text>10 mg</text></annotation>
<relation id="R2"><node refid="2" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R3"><node refid="3" role="attribute"/><node refid="1" role="drug"/></relation>
<relation id="R5"><node refid="5" role="attribute"/><node refid="4" role="drug"/></relation>
<relation id="R6"><node refid="6" role="attribute"/><node refid="4" role="drug"/></relation>
<relation id="R8"><node refid="8" role="attribute"/><node refid="7" role="drug"/></relation>
<relation id="R9"><node refid="9" role="attribute"/><node refid="7" role="drug"/></relation>
<relation id="R11"><node refid="11" role="attribute"/><node refid="10" role="drug"/></relation>
<relation id="R12"><node refid="12" role="attribute"/><node refid="10" role="drug"/></relation>
<relation id="R15"><node refid="15" role="attribute"/><node refid="14" role="drug"/></relation>
</passage></document>
</collection>
